"""Files that arrive in chunks, to be imported. None is kept longer than it must be."""

import asyncio
import time
from pathlib import Path
from typing import TYPE_CHECKING

from memory.discovery import load
from memory.imports.items import digest

if TYPE_CHECKING:
    from tools.packs.imports.sealed import SealedFile

FOLDER = "import-uploads"
ABANDONED_SECONDS = 3600


async def find(home: Path, name: str, key: bytes) -> "SealedFile":
    """The key is part of the path, so a file that was sealed with an earlier one is never found."""
    sealed = await load("tools.packs.imports.sealed")
    file: SealedFile = sealed.SealedFile(home / FOLDER / digest(key, name), key)
    return file


async def sweep(home: Path) -> None:
    while True:
        await asyncio.to_thread(_discard_abandoned, home / FOLDER)
        await asyncio.sleep(ABANDONED_SECONDS)


def _discard_abandoned(folder: Path) -> None:
    for path in folder.glob("*"):
        if path.stat().st_mtime < time.time() - ABANDONED_SECONDS:
            path.unlink(missing_ok=True)  # an import that has it open reads on
