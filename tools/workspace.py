"""The folders that tools may use: the workspace in the home, and those that the owner has named."""

import re
from collections.abc import Sequence
from pathlib import Path

from agent.home import write_atomically
from memory.faults import Fault

WORKSPACE = "workspace"
NOISY = frozenset({".git", ".venv", "node_modules", "__pycache__"})
_ENV_FILE = re.compile(r"\.env(?:\.(?!example$|sample$|template$).*)?")


class Folders:
    def __init__(self, home: Path, named: Sequence[Path] = ()) -> None:
        self._home = home
        self._named = named

    @property
    def workspace(self) -> Path:
        (path := self._home / WORKSPACE).mkdir(exist_ok=True)
        return path.resolve()

    @property
    def roots(self) -> list[Path]:
        return [self.workspace, *(folder.resolve() for folder in self._named)]

    def allows(self, resolved: Path) -> bool:
        """The rest of the home is out of reach even inside a named folder, as is any .env file."""
        home, workspace = self._home.stat(), self.workspace
        for folder in (resolved, *resolved.parents):  # by identity, since some disks ignore letter case
            if folder == workspace:
                break
            if folder.exists() and (folder.stat().st_dev, folder.stat().st_ino) == (home.st_dev, home.st_ino):
                return False
        return not _ENV_FILE.fullmatch(resolved.name.lower()) and any(
            resolved.is_relative_to(root) for root in self.roots
        )

    def resolve(self, path: str) -> Path:
        """With links followed. A relative path starts at the workspace."""
        try:
            resolved = (self.workspace / Path(path.strip()).expanduser()).resolve()
            if self.allows(resolved):
                return resolved
        except (OSError, ValueError, RuntimeError):
            raise Fault(f"{path[:200]!r} is not a usable path.") from None
        raise Fault(
            f"{path} is out of reach; I may use {', '.join(map(str, self.roots))}, and LOCAL_FILE_PATHS adds folders."
        )


def save(path: Path, content: bytes) -> None:
    write_atomically(path, content, private=False)


def replace_once(content: bytes, old: str, new: str) -> bytes:
    """In the file's own line endings, since a model writes only one kind."""
    ending = b"\r\n" if b"\r\n" in content else b"\n"
    before, after = (text.replace("\r\n", "\n").encode().replace(b"\n", ending) for text in (old, new))
    if not before or (count := content.count(before)) > 1:
        raise Fault("That passage occurs more than once; give more of the text around it.")
    if not count:
        raise Fault("That passage is not in the file; read it again, and note that only UTF-8 can be edited.")
    if not after.isascii() and content.decode(errors="ignore").encode() != content:
        raise Fault("That file is not UTF-8, and the edit would mix two encodings in it; write the whole file anew.")
    return content.replace(before, after)
