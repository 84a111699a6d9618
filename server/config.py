"""Settings: the shipped config.yaml, under the home's, under the variables."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic_core import ValidationError

from agent.home import read_text
from agent.yamlfile import line_of, parse_yaml
from memory.faults import Fault
from memory.secrets import MASK
from server import variables

if TYPE_CHECKING:  # every command reads the settings, and few need pydantic or the floors below
    from pydantic import BaseModel

S = TypeVar("S", bound="BaseModel")
Key = tuple[str, ...]

_HERE = Path(__file__).parent
SHIPPED = next(path for path in (_HERE / "config.yaml", _HERE.parent / "config.yaml") if path.exists())
_VARIABLE = re.compile(r"\$\{([\w|]+)(?::-?(.*?))?\}")
_FAMILY = re.compile(r"\$\{\*(\w+)\}")  # every variable whose name ends so
_INHERITED = re.compile(
    r"PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|LANG|LC_\w+|TMPDIR|DISPLAY|WAYLAND_DISPLAY|XDG_\w+|HF_(HOME|ENDPOINT|HUB_\w+)"
    r"|SSL_CERT_\w+|(REQUESTS|CURL)_CA_BUNDLE|(?i:(https?|all|no)_proxy)"
)
_PROVIDERS = ("models", "providers")  # any name may follow, as in a section that is shipped empty


@dataclass(frozen=True, slots=True)
class Setting:
    value: Any
    origin: str  # where it was set, in words for an error
    names: tuple[str, ...] = ()  # the variables that set it


class WrongSetting(Fault):
    def __init__(self, message: str, key: Key) -> None:
        super().__init__(message)
        self.key = key  # the setting, or the section in which something is wrong


class Config:
    def __init__(self, environment: Mapping[str, str], complain: variables.Complain = variables.refuse) -> None:
        """If `complain` returns, what could not be read is left out."""
        self.environment = dict(environment)
        self.home = variables.home_of(environment)
        self.variables = variables.gather(environment, self.home, complain)
        self.mentioned: set[str] = set()  # every variable that a config.yaml names
        self.settings: dict[Key, Setting] = {}
        shipped = _shipped()
        own = self._own_settings(shipped, complain)
        self._templates = dict(_leaves(shipped))
        for key, template in self._templates.items():
            if isinstance(template, str) and (family := _FAMILY.fullmatch(template)):
                self.settings[key] = Setting({}, f"the default of {'.'.join(key)}")
                for name, (value, origin) in self.variables.items():
                    if name.endswith(family[1]):
                        member = (*key, name.removesuffix(family[1]).lower())
                        self.settings[member] = Setting(value, f"{name} in {origin}", (name,))
                continue
            self.mentioned.update(names := _names(template))
            if name := next((name for name in names if name in self.variables), ""):
                self.settings[key] = Setting(self.variables[name][0], f"{name} in {self.variables[name][1]}", names)
            elif key in own:
                self.settings[key] = Setting(own[key].value, own[key].origin, names)
            else:
                self.settings[key] = Setting(self._filled(template), f"the default of {'.'.join(key)}", names)
        self.settings |= {key: setting for key, setting in own.items() if key not in self.settings}

    def tree(self, *path: str) -> dict[str, Any]:
        root: dict[str, Any] = {}
        depth = len(path)
        for key, setting in self.settings.items():
            if key[:depth] == path and len(key) > depth:
                node = root
                for name in key[depth:-1]:
                    node = node.setdefault(name, {})
                node[key[-1]] = {} if setting.value == {} else setting.value
        return root

    def section(self, model: type[S], *path: str, **given: Any) -> S:
        """Validates a part of the settings. A fault names the value, where it was set, and what is wanted."""
        try:
            return model.model_validate(self.tree(*path) | given)
        except ValidationError as error:
            fault = error.errors()[0]
            key = (*path, *map(str, fault["loc"]))
            key = next((key[:end] for end in range(len(key), 0, -1) if key[:end] in self.settings), key)
            setting = self.settings.get(key, Setting("", ".".join(key)))
            shown = "" if is_secret(key, setting) else f" ({setting.value!r})"
            wanted = (
                fault["msg"].removeprefix("Value error, ").replace("Input should", "it should").split(", unable")[0]
            )
            raise WrongSetting(f"{setting.origin} is wrong{shown}: {wanted}.", key) from None

    def reset(self, key: Key) -> bool:
        """Puts a setting back to its default, in this object only. Returns whether that changed anything."""
        before = self.settings.pop(key, None)
        if before and (template := self._templates.get(key)) is not None:
            plain = _VARIABLE.sub(lambda match: match[2] or "", template) if isinstance(template, str) else template
            self.settings[key] = Setting(plain, f"the default of {'.'.join(key)}", before.names)
        return self.settings.get(key) != before

    def secrets(self) -> set[str]:
        named = {value for name, (value, _) in self.variables.items() if variables.SECRET_NAME.search(name)}
        values = named | {str(setting.value) for key, setting in self.settings.items() if is_secret(key, setting)}
        # A bot token's second half, or a URL's password, is a secret by itself.
        inner = (re.search(r"^\d+:(.+)|://[^/:]*:([^@/]+)@", value) for value in values)
        return values | {match[1] or match[2] for match in inner if match}

    def listing(self, search: str = "", *, everything: bool = True) -> str:
        """A line for each setting, or only for those that were changed, with secrets masked."""
        lines = []
        for key, setting in self.settings.items():
            secret = setting.value and is_secret(key, setting)
            shown = MASK if secret else re.sub(r"(://[^/:]*:)[^@/]+@", rf"\1{MASK}@", str(setting.value))
            line = f"{'.'.join(key)}{f' ({setting.names[0]})' if setting.names else ''}: {shown}".rstrip()
            if search.lower() in line.lower() and (everything or not setting.origin.startswith("the default")):
                lines.append(line)
        return "\n".join(lines)

    def child_environment(self) -> dict[str, str]:
        return {name: value for name, value in self.environment.items() if _INHERITED.fullmatch(name)}

    def _filled(self, value: Any) -> Any:
        def fill(match: re.Match[str]) -> str:
            self.mentioned.update(match[1].split("|"))
            given = (self.variables[name][0] for name in match[1].split("|") if name in self.variables)
            return next(given, match[2] or "")

        if isinstance(value, list):
            return [self._filled(item) for item in value]
        return _VARIABLE.sub(fill, value) if isinstance(value, str) else value

    def _own_settings(self, shipped: dict[str, Any], complain: variables.Complain) -> dict[Key, Setting]:
        path = self.home / "config.yaml"
        try:
            text = read_text(path) if os.path.exists(path) else ""  # noqa: PTH110  (which never raises)
            tree = parse_yaml(text, str(path))
        except Fault as fault:
            complain(fault)
            return {}
        own = {}
        for key, value in _leaves(tree):
            if value in ("", "~", "null", {}):
                continue
            where = f"{path}, line {line_of(text, key)}"
            if problem := _misplaced(key, shipped):
                depth, fix = problem
                complain(WrongSetting(f"{path}, line {line_of(text, key[:depth])}: {fix}", key[: depth - 1]))
            elif (filled := self._filled(value)) != "":
                own[key] = Setting(filled, f"{'.'.join(key)} in {where}")
        return own


def is_secret(key: Key, setting: Setting) -> bool:
    return any(variables.SECRET_NAME.search(name) for name in (key[-1], *setting.names))


@cache
def _shipped() -> dict[str, Any]:
    return parse_yaml(read_text(SHIPPED), str(SHIPPED))


def _names(template: Any) -> tuple[str, ...]:
    """The variables that set a shipped setting."""
    match = _VARIABLE.fullmatch(template) if isinstance(template, str) else None
    return tuple(match[1].split("|")) if match else ()


def _leaves(tree: Mapping[str, Any], path: Key = ()) -> Iterator[tuple[Key, Any]]:
    for name, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, (*path, name))
        else:
            yield (*path, name), value


def _misplaced(key: Key, shipped: dict[str, Any]) -> tuple[int, str] | None:
    """How deep the key goes wrong, and how to fix it."""
    if len(key) == 3 and key[0] in ("channels", "packs") and key[2] == "enabled":
        return None
    node: Any = shipped
    for depth, name in enumerate(key):
        if node == {} or (isinstance(node, str) and _FAMILY.fullmatch(node)):
            return None
        if key[:depth] == _PROVIDERS:
            node = {name: {field: "" for provider in node.values() for field in provider}}
        if not isinstance(node, dict):
            return depth, f"{'.'.join(key[:depth])} takes one value, not a section."
        if name not in node:
            near = [".".join((*key[:depth], close)) for close in get_close_matches(name.lower(), node, 1)]
            moved = [".".join(known) for known, _ in _leaves(shipped) if known[-1] == key[-1]]
            variable = [".".join(known) for known, template in _leaves(shipped) if name in _names(template)]
            meant = variable or near or moved
            fix = f"did you mean {meant[0]}?" if meant else "remove it (`famulus config` lists all)."
            return depth + 1, f"there is no setting {'.'.join(key[: depth + 1])}; {fix}"
        node = node[name]
    if isinstance(node, dict):
        return len(key), f"{'.'.join(key)} is a section; set one of its lines, such as {next(iter(node), 'name')}."
    return None
