"""Stores a changed setting in the home's .env file, and a secret in the system keyring where there is one."""

import asyncio
import fcntl
import io
import os
from collections.abc import Mapping
from contextlib import ExitStack
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from dotenv.parser import parse_stream

from agent.home import read_text, write_atomically
from memory.faults import Fault
from server import variables
from server.config import Config

if TYPE_CHECKING:
    from server.runtime import Runtime

AT_START_ONLY = (
    "FAMULUS_HOST",
    "FAMULUS_PORT",
    "FAMULUS_DATABASE_URL",
    "DB_ENCRYPTION_KEY",
    "BACKUP_ENCRYPTION_KEY",
    "LOG_LEVEL",
)


def variable_named(config: Config, name: str) -> str:
    """Takes a variable's name or a setting's path, in any letter case."""
    by_path = {".".join(key): setting.names[0] for key, setting in config.settings.items() if setting.names}
    known = {alias: setting.names[0] for setting in config.settings.values() for alias in setting.names}
    known |= {own: own for own in by_path.values()}  # one setting's variable may be another's fallback
    typed = name.strip().upper().replace(" ", "_")
    if found := known.get(typed) or by_path.get(name.strip().lower()):
        return found
    if typed.endswith("_AGENT_AUTONOMY") and typed.isidentifier():
        return typed
    if typed.endswith("_API_KEY") and typed.isidentifier() and not get_close_matches(typed, known, 1, 0.9):
        return typed  # for a provider that litellm knows
    close = [known for known in known if typed in known] or get_close_matches(typed, known, 3)
    hint = f"Did you mean {' or '.join(close[:3])}?" if close else "/config lists them."
    raise Fault(f"There is no setting {name}. {hint}")


def changeable(config: Config, name: str, value: str) -> str:
    """The variable's name, if a running Famulus can take up that value for it."""
    name = variable_named(config, name)
    if name in AT_START_ONLY:
        raise Fault(f"{name} is read only at the start; put it in {config.home / '.env'} and restart.")
    if config.variables.get(name, ("", ""))[1] == variables.ENVIRONMENT:
        raise Fault(f"{name} is set in the environment, which wins over what I can store; change it there.")
    if not value.isprintable():
        raise Fault(f"{name} should be one line of plain text; give it again.")
    return name


def file_of(runtime: "Runtime") -> Path:
    return runtime.config.home / (variables.SHARED_ENV_FILE if runtime.server.database_url else ".env")


async def take_up(runtime: "Runtime", values: Mapping[str, str]) -> None:
    await runtime.assistant.home.sync()
    for name, value in values.items():
        await asyncio.to_thread(store, file_of(runtime), name, value)
    await runtime.assistant.home.sync()
    await runtime.reload()


def store(path: Path, name: str, value: str) -> None:
    """An empty value removes the variable. Every other line stays as it was typed."""
    home = path.parent
    with ExitStack() as stack:
        stack.callback(os.close, guard := os.open(home, os.O_RDONLY))
        fcntl.flock(guard, fcntl.LOCK_EX)  # of two changes at once, neither may be lost
        lines = list(parse_stream(io.StringIO(read_text(path) if path.exists() else "")))
        old = [line for line in lines if (line.key or "").upper() == name]
        is_private = variables.SECRET_NAME.search(name) and path.name != variables.SHARED_ENV_FILE
        if value and is_private and _to_keyring(home, name, value):
            value = variables.IN_KEYRING
        text = "".join(line.original.string for line in lines if line not in old).rstrip("\n")
        escaped = value.replace("\\", "\\\\").replace("'", "\\'")
        text += f"\n{name}='{escaped}'\n" if value else "\n"
        write_atomically(path.resolve(), text.lstrip("\n"))
        if value != variables.IN_KEYRING and any(line.value == variables.IN_KEYRING for line in old):
            _to_keyring(home, name, "")


def _to_keyring(home: Path, name: str, value: str) -> bool:
    import keyring.errors  # noqa: PLC0415

    service = variables.keyring_service(home)
    try:
        if value:
            keyring.set_password(service, name, value)
        else:
            keyring.delete_password(service, name)
        return keyring.get_password(service, name) == value
    except keyring.errors.KeyringError:
        return False
