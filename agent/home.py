"""The home's editable files: policy, context, skills and agents. Every read and write of them goes through here."""

import asyncio
import os
import tempfile
from pathlib import Path

from memory.faults import Fault


class Home:
    """Files are small and are read again only when they change, so a turn can afford to look at them."""

    def __init__(self, folder: Path, *, encrypted: bool = False) -> None:
        self.folder = folder
        self.encrypted = encrypted  # its database is, so no plain copy of a conversation may be put beside it
        self._cache: dict[str, tuple[tuple[int, int, int], str]] = {}

    def read(self, name: str) -> str | None:
        try:
            status = os.stat(os.path.join(self.folder, name))  # noqa: PTH116, PTH118  (pathlib costs 5 times as much)
        except (FileNotFoundError, NotADirectoryError):
            return None
        stamp = (status.st_ino, status.st_mtime_ns, status.st_size)
        if name not in self._cache or self._cache[name][0] != stamp:
            self._cache[name] = stamp, read_text(self._path(name))
        return self._cache[name][1]

    def list(self, pattern: str) -> list[str]:
        return sorted(path.relative_to(self.folder).as_posix() for path in self.folder.glob(pattern) if path.is_file())

    async def write(self, name: str, text: str) -> None:
        await asyncio.to_thread(write_atomically, self._path(name), text)

    async def delete(self, name: str) -> None:
        await asyncio.to_thread(self._path(name).unlink, missing_ok=True)

    async def sync(self) -> None:
        """With several machines, exchanges changes with the others now."""

    def _path(self, name: str) -> Path:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise Fault(f"{name!r} is not the name of a file in the home.")
        return self.folder / name


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Fault(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except OSError as error:
        raise Fault(f"Cannot read {path}: {error.strerror}.") from None


def write_atomically(path: Path, content: str | bytes, *, private: bool = True) -> None:
    """Leaves the old file or the new one whenever the process dies. Its mode is 600 if private, or else stays."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            draft = Path(folder) / "draft"
            draft.touch(mode=0o600 if private else 0o666)
            with draft.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            if not private and path.exists():
                draft.chmod(path.stat().st_mode)
            draft.replace(path)
    except OSError as error:
        raise Fault(f"Cannot write {path}: {error.strerror}.") from None
