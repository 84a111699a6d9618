"""Skills on disk: finding them, their other files, and the pin that holds a learned one to what was reviewed."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from agent.home import read_text
from memory.faults import Fault
from tools.packs.skills.skill import SKILL_CHARS, Skill, parse_skill

MAIN = "SKILL.md"
PIN = ".reviewed.json"
DEPTH = 3
LISTED_FILES = 200


def stamp(path: str | Path) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)  # noqa: PTH116  (on every turn, and pathlib costs 5 times as much)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def find(folder: str, depth: int = 0) -> Iterator[tuple[str, bool]]:
    """Each skill's file with True, and with False each folder in which another could appear."""
    try:
        with os.scandir(folder) as listing:
            entries = sorted((entry for entry in listing if not entry.name.startswith(".")), key=lambda e: e.name)
    except OSError:
        entries = []
    if depth and (main := next((entry for entry in entries if entry.name.lower() == MAIN.lower()), None)):
        yield main.path, True
        return
    yield folder, False
    for entry in entries:
        if depth < DEPTH and os.path.isdir(entry):  # noqa: PTH112
            yield from find(entry.path, depth + 1)
        elif not depth and entry.name.lower().endswith(".md") and entry.name.lower() != "readme.md":
            yield entry.path, True


def in_folder(path: Path) -> bool:
    return path.name.lower() == MAIN.lower()


def read_skill(path: Path) -> Skill:
    text = read_small(path)
    if not in_folder(path):
        return replace(parse_skill(text, path.stem), path=path)
    return replace(parse_skill(text, path.parent.name), path=path, source=_verified(path.parent, path.name, text))


def read_small(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > 4 * SKILL_CHARS:
        raise Fault(f"it is not a text file of at most {SKILL_CHARS:,} characters")
    if "\0" in (text := read_text(path)):
        raise Fault("it is not UTF-8 text; save it as UTF-8")
    return text


def other_files(main: Path) -> list[str]:
    """What lies beside a SKILL.md, but for hidden files and links that lead out of its folder."""
    if not in_folder(main):
        return []
    folder = main.parent.resolve()
    inside = (path for path in folder.rglob("*") if path.is_file() and path.resolve().is_relative_to(folder))
    names = (path.relative_to(folder).as_posix() for path in inside)
    return sorted(name for name in names if name != main.name and "/." not in f"/{name}")[:LISTED_FILES]


def read_other(main: Path, name: str) -> str:
    if name not in other_files(main):
        raise Fault("the skill has no such file")
    text = read_small(main.parent / name)
    _verified(main.parent, name, text)
    return text


def pin(source: str, files: Mapping[str, str]) -> str:
    return json.dumps({"source": source, "sha256": {name: _digest(text) for name, text in files.items()}}, indent=1)


def _verified(folder: Path, name: str, text: str) -> str:
    """Where a learned skill came from, or "" for one that the owner put there."""
    if not (folder / PIN).exists():
        return ""
    try:
        pinned = json.loads(read_text(folder / PIN))
        if pinned["sha256"].get(name) == _digest(text):
            return str(pinned["source"])
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise Fault(f"it has changed since it was reviewed; `/skills enable {folder.name}` reviews it again")


def _digest(text: str) -> str:
    return hashlib.sha256(text.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\ufeff").encode()).hexdigest()
