"""Every skill: the shipped ones, under those in the home."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from memory.faults import Fault
from tools.listing import short_list
from tools.packs.skills.folders import find, read_skill, stamp
from tools.packs.skills.skill import Skill, words_in

GENERAL = "skills"  # the pack whose skills are listed everywhere
PACKS = Path(__file__).parents[1]
LOOK_SECONDS = 2  # an edit changes no folder's time, so files are looked at too, but not on every call
INDEX_CHARS = 400
MATCHED_CHARS = 1000
Stamps = dict[str, object]


@dataclass
class Shelf:
    """The skills that one kind of conversation is told of, the owner's first."""

    skills: list[Skill]
    index: str = field(init=False)
    _by_first_word: dict[str, list[tuple[tuple[str, ...], Skill]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        names = [skill.name for skill in self.skills]
        told = [s.name if s.pack == GENERAL else f"{s.name} ({s.description[:80]})" for s in self.skills]
        self.index = short_list(told if sum(len(each) + 2 for each in told) <= INDEX_CHARS else names, INDEX_CHARS)
        for skill in self.skills:
            for trigger in skill.triggers:
                self._by_first_word.setdefault(trigger[0], []).append((trigger, skill))

    def triggered(self, text: str) -> Skill | None:
        """A particular skill wins over a general one, and then the longer phrase."""
        words = words_in(text[:MATCHED_CHARS])
        matches = [
            (trigger, skill)
            for at, word in enumerate(words)
            for trigger, skill in self._by_first_word.get(word, ())
            if words[at : at + len(trigger)] == trigger
        ]
        return max(matches, key=lambda match: (match[1].pack != GENERAL, len(match[0])))[1] if matches else None


class Library:
    def __init__(self, folder: Path) -> None:
        self.skills: dict[str, Skill] = {}
        self.problems: list[str] = []
        self._folder = str(folder)
        self._shipped: list[tuple[str, str]] = []  # each file, and its pack
        self._read: dict[tuple[str, object], Skill | str] = {}  # by file and stamp: the skill, or what is wrong
        self._folders: Stamps = {self._folder: "unseen"}
        self._files: Stamps = {}
        self._shelves: dict[tuple[frozenset[str], bool], Shelf] = {}
        self._looked = 0.0
        self._sweeping = asyncio.Lock()

    async def refresh(self, *, thorough: bool = True) -> None:
        """Unless it is thorough, this mostly costs one look at the folder's time."""
        stale = thorough or _changed(self._folders)
        if not stale and self._files and time.monotonic() - self._looked > LOOK_SECONDS:
            self._looked = time.monotonic()
            stale = await asyncio.to_thread(_changed, self._files)
        if stale:
            async with self._sweeping:
                skills, self.problems, self._folders, self._files = await asyncio.to_thread(self._sweep)
                if skills != self.skills:
                    self.skills, self._shelves = skills, {}

    def shelf(self, packs: Collection[str], *, private: bool) -> Shelf:
        if (key := (frozenset(packs), private)) not in self._shelves:
            listed = {*packs, *(("", GENERAL) if private else ())}
            skills = (skill for skill in self.skills.values() if skill.pack in listed)
            self._shelves[key] = Shelf(sorted(skills, key=lambda s: (s.pack == GENERAL, not s.pack, s.name)))
        return self._shelves[key]

    def _sweep(self) -> tuple[dict[str, Skill], list[str], Stamps, Stamps]:
        self._shipped = self._shipped or [
            (path, folder.parent.name)
            for folder in sorted(PACKS.glob("*/skills"))
            for path, is_skill in find(str(folder))
            if is_skill
        ]
        before = stamp(self._folder)
        found = list(find(self._folder))
        folders: Stamps = {path: stamp(path) for path, is_skill in found if not is_skill}
        files: Stamps = {path: stamp(path) for path, is_skill in found if is_skill}
        skills: dict[str, Skill] = {}
        known, self._read, problems = self._read, {}, []
        for path, pack in (*self._shipped, *((path, "") for path in files)):
            key = (path, pack or files[path])
            skill = known.get(key)
            self._read[key] = skill = skill if isinstance(skill, Skill) else _read(path, pack)
            if isinstance(skill, str):
                problems.append(f"{path}: {skill}.")
            elif (other := skills.get(skill.name)) and not other.pack:
                problems.append(f"{path}: {other.path} has the same name; rename one.")
            else:
                skills[skill.name] = skill
        return skills, problems, folders | {self._folder: before}, files


def _changed(stamps: Stamps) -> bool:
    return any(stamp(path) != seen for path, seen in stamps.items())


def _read(path: str, pack: str) -> Skill | str:
    try:
        return replace(read_skill(Path(path)), pack=pack)
    except (Fault, OSError) as error:
        return str(error).rstrip(".")
