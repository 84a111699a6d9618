"""What can be found wrong with a home without opening it. It goes on past each fault, to name them all."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from memory.discovery import submodules
from memory.faults import Fault
from server import variables
from server.checks import Finding
from server.config import Config, Key, Setting, WrongSetting, is_secret
from server.runtime import PACKAGES, Switch
from server.settings import agent_settings, server_settings
from server.spelling import misspellings, unread


class Review:
    """`config` is usable whatever was wrong: a wrong value is at its default, and a doubtful pack is off."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.faults: list[Fault] = []
        self.config = config = Config(environment, self.faults.append)
        self.unchecked: list[str] = []
        self._mend(partial(server_settings, config))
        self._mend(partial(agent_settings, config))
        if self._doubtful("models"):
            self.unchecked.append("models")
        for section, package in PACKAGES.items():
            for name, module in submodules(package).items():
                if not self._is_off(section, name) and (model := getattr(module, "Settings", None)):
                    valid = self._mend(partial(config.section, model, section, name))
                    if not valid or self._doubtful(section, name):
                        self.unchecked.append(name)
                        config.settings[section, name, "enabled"] = Setting("false", "doctor")

    def findings(self) -> list[Finding]:
        wrong = [Finding("settings", "fail", text) for text in dict.fromkeys(map(str, self.faults))]
        idle = [Finding("settings", "warn", text) for text in (*misspellings(self.config), *unread(self.config))]
        files = list(_exposed(self.config)) or [Finding("file modes", "ok", "no one else can read your keys")]
        return [*(wrong or [Finding("settings", "ok", str(self.config.home))]), *idle, *files]

    def _mend(self, validate: Callable[[], object]) -> bool:
        """Returns whether it was valid as it stood."""
        before = len(self.faults)
        while True:
            try:
                validate()
                return len(self.faults) == before
            except WrongSetting as fault:
                self.faults.append(fault)
                if not self.config.reset(fault.key):
                    return False

    def _is_off(self, *path: str) -> bool:
        if (*path, "enabled") not in self.config.settings:
            return False
        switch = partial(self.config.section, Switch, *path)
        if self._mend(switch):
            return not switch().enabled
        self.config.settings[*path, "enabled"] = Setting("false", "doctor")
        return True

    def _doubtful(self, *path: str) -> bool:
        """A lost line may have named a service's address, and its key must not go to the default one instead."""
        scopes: list[Key] = [fault.key if isinstance(fault, WrongSetting) else () for fault in self.faults]
        settings = self.config.settings.items()
        keyed = any(key[: len(path)] == path and setting.value and is_secret(key, setting) for key, setting in settings)
        return keyed and any(scope[: len(path)] == path[: len(scope)] for scope in scopes)


def _exposed(config: Config) -> Iterator[Finding]:
    home, project = config.home, variables.project_env_file(config.environment)
    origins = {origin for name, (_, origin) in config.variables.items() if variables.SECRET_NAME.search(name)}
    private = [home, home / "token", *(path for path in (home / ".env", project) if str(path) in origins)]
    for path in dict.fromkeys(private):
        with suppress(OSError):
            status = path.stat()
            if path == home and status.st_uid != os.getuid():
                yield Finding("file modes", "fail", f"{path} is another user's; run Famulus as that user, or chown it.")
            elif path == home and status.st_mode & 0o077:
                yield Finding("file modes", "warn", f"{path} was open to other users; each start sets it to mode 700.")
            elif status.st_mode & 0o077:  # the home's own mode shields what is in it
                fix = f"{path} holds a key and is not private; run `chmod 600 {path}`."
                yield Finding("file modes", "warn" if path.parent == home else "fail", fix)
