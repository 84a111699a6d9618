"""Files that arrive in chunks, to be imported. They are plain copies, so none is kept longer than it must be."""

import asyncio
import time
from pathlib import Path

from memory.faults import Fault
from memory.imports.items import digest

FOLDER = "import-uploads"
ABANDONED_SECONDS = 3600


class WrongOffset(Fault):
    pass


class Uploads:
    def __init__(self, home: Path) -> None:
        self._folder = home / FOLDER

    def path(self, name: str) -> Path:
        return self._folder / digest(name)

    def size(self, name: str) -> int:
        return self.path(name).stat().st_size if self.path(name).exists() else 0

    def write(self, name: str, offset: int, chunk: bytes) -> int:
        """Whatever lay from `offset` on is replaced, so a chunk can be sent again. Returns the new size."""
        if offset > (size := self.size(name)):
            raise WrongOffset(f"Only {size} bytes of that file have arrived; go on from that offset.")
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            self.path(name).touch(mode=0o600)
            with self.path(name).open("ab") as file:
                file.truncate(offset)
                return offset + file.write(chunk)
        except OSError as error:
            raise Fault(f"Cannot store the upload: {error.strerror}.") from None

    def discard(self, name: str) -> None:
        self.path(name).unlink(missing_ok=True)

    async def sweep(self) -> None:
        while True:
            await asyncio.to_thread(self._discard_abandoned)
            await asyncio.sleep(ABANDONED_SECONDS)

    def _discard_abandoned(self) -> None:
        for path in self._folder.glob("*"):
            if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                path.unlink(missing_ok=True)  # an import that has it open reads on
