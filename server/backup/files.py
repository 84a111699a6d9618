"""Which of the home's files belong in an archive."""

import io
import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path

from dotenv.parser import parse_stream

from agent.home import read_text
from memory.drafts import PREFIX
from server.storage import DATABASE
from tools.workspace import WORKSPACE

AUTOMATIC = "backups"
ENV_FILE = ".env"
PASSING = ("lock", "token.lock", "address", "famulus.log*", "dumps", "import-uploads", "coding")
LEFT_OUT = (f"{DATABASE}*", AUTOMATIC, *PASSING)
GENERATED = ("token", "shared.json")  # any command makes these, so a restore may replace them
# These say where one home's data is and what opens it, so they never pass to another.
OF_THE_PLACE = ("FAMULUS_HOME", "FAMULUS_DATABASE_URL", "DB_ENCRYPTION_KEY", "BACKUP_ENCRYPTION_KEY")


def belongs(name: str) -> bool:
    parts = name.split("/")
    return not (
        any(part in ("", ".", "..", "__pycache__") or part.startswith((PREFIX, ".writing-")) for part in parts)
        or any(fnmatch(parts[0].lower(), pattern) for pattern in LEFT_OUT)
    )


def home_files(home: Path, skipped: Callable[[str], None], inside: str = "") -> Iterator[str]:
    """A link to a file counts as that file, except in the workspace, where the model may have made it."""
    try:
        entries = sorted(os.scandir(home / inside), key=lambda entry: entry.name)
    except FileNotFoundError:  # the home is live
        return
    for entry in entries:
        if not belongs(name := inside + entry.name):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from home_files(home, skipped, f"{name}/")
        elif entry.is_file(follow_symlinks=not name.startswith(f"{WORKSPACE}/")):
            yield name
        else:
            skipped(name)


def env_without(path: Path, names: set[str]) -> str:
    """The text of a .env file, less the lines that set these."""
    bindings = parse_stream(io.StringIO(read_text(path)))
    return "".join(each.original.string for each in bindings if (each.key or "").upper() not in names)
