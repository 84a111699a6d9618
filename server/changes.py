"""Stores a changed setting in the home's .env file, and a secret in the system keyring where there is one."""

import tempfile
from difflib import get_close_matches
from pathlib import Path

import dotenv

from agent.home import read_text, write_atomically
from memory.faults import Fault
from server import variables
from server.config import Config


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


def store(home: Path, name: str, value: str, *, shared: bool = False) -> None:
    """An empty value removes the variable. It blocks, so a server calls it in a thread."""
    if value and not shared and variables.SECRET_NAME.search(name) and _to_keyring(home, name, value):
        value = variables.IN_KEYRING
    path = home / (variables.SHARED_ENV_FILE if shared else ".env")
    with tempfile.TemporaryDirectory(dir=home) as folder:
        draft = Path(folder) / "draft"
        draft.write_text(read_text(path) if path.exists() else "", encoding="utf-8")
        if value:
            dotenv.set_key(draft, name, value)
        elif name in variables.read_env_file(draft):
            dotenv.unset_key(draft, name)
        write_atomically(path, draft.read_text(encoding="utf-8"))


def _to_keyring(home: Path, name: str, value: str) -> bool:
    import keyring.errors  # noqa: PLC0415

    try:
        keyring.set_password(variables.keyring_service(home), name, value)
        return keyring.get_password(variables.keyring_service(home), name) == value
    except keyring.errors.KeyringError:
        return False
