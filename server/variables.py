"""Where variables come from: the environment, then the .env files, with secrets in the keyring where there is one."""

import io
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from dotenv.parser import parse_stream

from agent.home import read_text
from memory.faults import Fault

ENVIRONMENT = "the environment"
SHARED_ENV_FILE = "shared.env"  # with several machines, what was changed by chat
IN_KEYRING = "<in the system keyring>"  # stands in a .env file, so that the slow keyring is asked only when needed
SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|WEBHOOK_URL|DATABASE_URL)$", re.IGNORECASE)
CURLY = ("“”", "‘’")  # what an editor with smart quotes makes of straight ones
_REFERENCE = re.compile(r"\$\{(\w+)\}|\$(HOME)\b")  # any other $ may be part of a password
Complain = Callable[[Fault], None]


def refuse(fault: Fault) -> None:
    raise fault


def home_of(environment: Mapping[str, str]) -> Path:
    named = unquoted(environment.get("FAMULUS_HOME", ""))
    if not named:
        named = read_env_file(project_env_file(environment), lambda fault: None, environment).get("FAMULUS_HOME", "")
    return Path(named or "~/.famulus").expanduser().absolute()


def project_env_file(environment: Mapping[str, str]) -> Path:
    return Path(environment.get("FAMULUS_ENV_FILE") or Path(__file__).parents[1] / ".env")


def read_env_file(path: Path, complain: Complain = refuse, known: Mapping[str, str] = {}) -> dict[str, str]:
    """Outside single quotes, `${NAME}` is filled in from `known` or an earlier line, if either has it."""
    try:
        text = read_text(path) if os.path.isfile(path) else ""  # noqa: PTH113  (which never raises)
    except Fault as fault:
        complain(fault)
        return {}
    values: dict[str, str] = {}

    def fill(reference: re.Match[str]) -> str:
        name = reference[1] or reference[2]
        return known.get(name) or values.get(name) or reference[0]

    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            line = binding.original.line + re.match(r"\s*", binding.original.string)[0].count("\n")  # type: ignore[index]
            complain(Fault(f"{path}, line {line} should look like NAME=value; check its quotes and its equals sign."))
        elif binding.key and binding.value:
            value = unquoted(binding.value, CURLY)
            is_literal = re.search(rf"{re.escape(binding.key)}\s*=\s*['‘]", binding.original.string)
            values[binding.key.upper()] = value if is_literal else _REFERENCE.sub(fill, value)
    return values


def gather(environment: Mapping[str, str], home: Path, complain: Complain = refuse) -> dict[str, tuple[str, str]]:
    """Each variable's value, and where it was set. An empty value counts as unset."""
    found: dict[str, tuple[str, str]] = {}
    for path in (project_env_file(environment), home / ".env", home / SHARED_ENV_FILE):
        found |= {name: (value, str(path)) for name, value in read_env_file(path, complain, environment).items()}
    found |= {name: (unquoted(value), ENVIRONMENT) for name, value in environment.items() if unquoted(value)}
    for name in [name for name, (value, _) in found.items() if value == IN_KEYRING]:
        origin = found.pop(name)[1]
        if value := _from_keyring(home, name):
            found[name] = value, origin
        else:
            complain(Fault(f"The system keyring did not give {name}; unlock it, or put the value in {origin}."))
    return found


def unquoted(value: str, quotes: Collection[str] = ('""', "''", *CURLY)) -> str:
    """`docker run --env-file` and Windows leave a value's quotes on it."""
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] + value[-1] in quotes else value


def keyring_service(home: Path) -> str:
    return f"famulus:{home}"


def _from_keyring(home: Path, name: str) -> str | None:
    import keyring.errors  # noqa: PLC0415

    try:
        return keyring.get_password(keyring_service(home), name)
    except keyring.errors.KeyringError:
        return None
