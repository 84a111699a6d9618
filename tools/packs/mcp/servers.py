"""The home's mcp.json."""

import json
import re
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from memory.faults import Fault
from tools.parsing import what_is_wrong

FILE = "mcp.json"
_SECRET_NAME = re.compile(r"key|token|secret|passw|auth(?!or(?!iz))|cookie|credential|(\b|_)pat\b", re.IGNORECASE)


class Entry(BaseModel):
    """Fields that only other clients know are ignored, so that their files can be copied."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)

    command: str = ""
    args: tuple[str, ...] = ()
    env: Annotated[dict[str, str], Field(repr=False)] = {}
    cwd: str | None = None
    url: str = Field("", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"), pattern=r"^(https?://\S+)?$")
    headers: Annotated[dict[str, str], Field(repr=False)] = {}
    type: str = ""
    disabled: bool = False
    trusted: bool = False  # its descriptions and its read-only hints are believed
    seconds: PositiveFloat | None = None

    def secrets(self) -> Iterator[str]:
        flags = [(flag, value) for flag, value in pairwise(self.args) if flag.startswith("-")]
        joined = [
            (name, value) for name, *rest in (re.split(r"[=:]", a, maxsplit=1) for a in self.args) for value in rest
        ]
        query = parse_qsl(urlsplit(self.url).query)
        for name, value in (*self.env.items(), *self.headers.items(), *flags, *joined, *query):
            if _SECRET_NAME.search(name):
                yield from (value.strip(), *value.split()[-1:])  # "Bearer TOKEN" holds a secret of its own
        for text in (self.url, *self.args, *self.env.values()):
            yield from re.findall(r"://[^/:]*:([^@/]+)@", text)


def safe_name(name: str) -> str:
    """As model providers take it, with `__` left free to part a server's name from its tool's."""
    return re.sub(r"[\W_]+", "_", name, flags=re.ASCII).strip("_")


def read_servers(text: str, variables: Mapping[str, str]) -> tuple[dict[str, Entry], list[str]]:
    """The servers that can be used, and what is wrong with the others."""
    try:
        tree = json.loads(text) if text.strip() else {}
    except json.JSONDecodeError as error:
        return {}, [f"{FILE}, line {error.lineno} is not valid JSON ({error.msg}); it takes no comment or last comma."]
    except (ValueError, RecursionError):
        tree = None
    listed = tree.get("mcpServers", tree.get("servers", None if tree else {})) if isinstance(tree, dict) else None
    if not isinstance(listed, dict):
        return {}, [f'{FILE} should have the form {{"mcpServers": {{"NAME": {{"command": "…"}}}}}}.']
    servers: dict[str, Entry] = {}
    problems = []
    for title, fields in listed.items():
        try:
            if isinstance(fields, dict) and (fields.get("disabled") is True or fields.get("enabled") is False):
                continue
            if not 0 < len(name := safe_name(title)) <= 32 or name in servers:
                raise Fault("it needs a name of its own, of up to 32 ASCII letters and digits")
            if not (entry := _entry(_filled(fields, variables))).disabled:
                servers[name] = entry
        except Fault as fault:
            problems.append(f"{FILE}, server {title}: {fault}.")
    return servers, problems


def _entry(fields: Any) -> Entry:
    try:
        entry = Entry.model_validate(fields)
        urlsplit(entry.url)
    except ValidationError as error:
        raise Fault(what_is_wrong(error)) from None
    except ValueError:
        raise Fault("its url is not valid") from None
    if bool(entry.command) == bool(entry.url):
        raise Fault("give either `command` or `url`")
    if entry.type == "sse":
        raise Fault("the old SSE transport is not supported; use its streamable HTTP address")
    return entry


def _filled(value: Any, variables: Mapping[str, str]) -> Any:
    def fill(match: re.Match[str]) -> str:
        if match[1] not in variables and match[2] is None:
            raise Fault(f"add `{match[1]}: ${{{match[1]}}}` under packs.mcp.variables in config.yaml, and set it")
        return variables.get(match[1], match[2])

    if isinstance(value, dict):
        return {name: _filled(item, variables) for name, item in value.items() if item is not None}
    if isinstance(value, list):
        return [_filled(item, variables) for item in value]
    if isinstance(value, bool):  # `env` takes only text, and a switch reads this too
        return json.dumps(value)
    if not isinstance(value, str):
        return value
    return re.sub(r"\$\{(?:env:)?(\w+)(?::-(.*?))?\}", fill, re.sub(r"^~(?=/|$)", "${HOME:-~}", value))
