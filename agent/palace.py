"""The palace's files. They are plain text, so none is written until the owner has built or configured the palace."""

import asyncio
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

from agent.home import write_atomically
from memory.faults import Fault
from memory.palace import INBOX, ROOMS, new_note, scrubbed

if TYPE_CHECKING:
    from agent.assistant import Assistant

FOLDERS = "palace:folders"  # every folder that it has been written to, the latest last


def read_note(folder: Path, room: str) -> str:
    """Line ends and a byte order mark are kept, since the text outside the markers is the owner's."""
    path = folder / f"{room}.md"
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return new_note(room)
    except UnicodeDecodeError:
        raise Fault(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except OSError as error:
        raise Fault(f"Cannot read {path}: {error.strerror}.") from None


def edit_note(folder: Path, room: str, edit: Callable[[str], str], *, save: bool = True) -> str:
    path, before = folder / f"{room}.md", read_note(folder, room)
    try:
        after = edit(before)
    except Fault as fault:
        raise Fault(f"{path} was left as it is: {fault}.") from None
    if save and after != before:
        write_atomically(path.resolve(), after)
    return after


async def scrub_palace(
    assistant: "Assistant", pattern: re.Pattern[str] | None, event_ids: Collection[int]
) -> list[Path]:
    """Takes the same arguments as `memory.derived.purge`. Returns the notes that may still hold the text.

    Those are the ones where it lies outside the markers, and any that could not be rewritten.
    """
    folders, ids = await assistant.state.get(FOLDERS, []), set(event_ids)

    def scrub() -> list[Path]:
        left = []
        for folder in map(Path, folders):
            for room in (*(room.name for room in ROOMS), INBOX):
                try:
                    note = edit_note(folder, room, lambda note: scrubbed(note, pattern, ids))
                    holds = bool(pattern and pattern.search(note.removeprefix(new_note(room))))
                except Fault:
                    holds = True
                left += [folder / f"{room}.md"] if holds else []
        return left

    return await asyncio.to_thread(scrub)
