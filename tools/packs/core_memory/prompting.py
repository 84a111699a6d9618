"""Puts core memory into the prompt, without costing the provider's cache more often than it must."""

import asyncio
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass

from sqlalchemy import Connection, select

from agent.assistant import Assistant
from agent.profile import Profile
from agent.threads import Thread
from memory import blocks
from memory.derived import CHANGED
from memory.faults import Fault
from memory.graph.names import CLEAN, stems
from memory.learnings import Learning, read_learnings
from memory.summaries import PREFERENCES
from memory.tables.summaries import summaries

CONTEXT_FILES = ("context/preferences.md", "context/personal.md", "context/projects.md")
LESSON_CHARS = 800
MOST_HINTS = 3
MOST_PINS = 1000
WORDS_CHARS = 500  # of a message, that are compared with the topics of learnings


@dataclass(frozen=True, slots=True)
class Snapshot:
    text: str
    advice: dict[str, str]
    by_stem: dict[str, list[tuple[Learning, frozenset[str]]]]  # with all the stems of its topic


class Prompting:
    def __init__(self, assistant: Assistant, file_chars: int) -> None:
        self._assistant, self._file_chars = assistant, file_chars
        self._stack = ExitStack()
        self._changes = self._stack.enter_context(assistant.bus.subscribe(CHANGED))
        self._loading = asyncio.Lock()
        self._snapshot: Snapshot | None = None
        self._pins: dict[str, tuple[int, str]] = {}  # by thread: its window, and the text that it was first given

    async def shape(self, profile: Profile, thread: Thread, words: str) -> None:
        if not thread.private:
            return
        async with self._loading:
            for change in self._changes.drain():
                self._snapshot = None
                if change.kind != "automatic":
                    self._pins.clear()
            snapshot = self._snapshot = self._snapshot or await self._assistant.database.read(_snapshot)
        pin = self._pins.pop(thread.id, None)
        _, text = self._pins[thread.id] = (
            pin if pin and pin[0] == thread.window_start else (thread.window_start, snapshot.text)
        )
        if len(self._pins) > MOST_PINS:
            del self._pins[next(iter(self._pins))]
        profile.memory += filter(None, [*map(self._file, CONTEXT_FILES), text])
        profile.advice |= snapshot.advice
        if snapshot.by_stem:
            profile.hints += _hints(snapshot, stems(words[:WORDS_CHARS]), text)

    def check_files(self) -> str:
        sizes = {name: len(text.strip()) for name in CONTEXT_FILES if (text := self._assistant.home.read(name))}
        for name, size in sizes.items():
            if size > self._file_chars:
                raise Fault(f"Only the first {self._file_chars:,} characters of {name} are used; shorten it.")
        return f"{len(sizes)} context files"

    def close(self) -> None:
        self._stack.close()

    def _file(self, name: str) -> str:
        try:
            text = (self._assistant.home.read(name) or "").strip()
        except Fault as fault:
            return f"Tell the owner: {fault}"
        cut = "\n(The rest of this file is left out.)" if len(text) > self._file_chars else ""
        return f"From the owner's {name}:\n{text[: self._file_chars]}{cut}" if text else ""


def _snapshot(connection: Connection) -> Snapshot:
    held, learnt = blocks.current(connection), read_learnings(connection, CLEAN)
    parts = [f"[{label}]\n{held[label].text}" for label in blocks.LABELS if label in held and held[label].lines]
    lessons, shown, room = [each.line for each in learnt if not each.solution], [], LESSON_CHARS
    for lesson in lessons:
        if (room := room - len(lesson) - 3) >= 0:
            shown.append(f"- {lesson}")
    if len(shown) < len(lessons):  # the summary stands in for those that no longer fit
        older = connection.scalar(
            select(summaries.c.text).where(summaries.c.key == PREFERENCES, CLEAN.holds(summaries))
        )
        shown += [older] if older else []
    if shown:
        parts.append("\n".join(["[learnt preferences, newest first]", *shown]))
    by_tool, by_stem = defaultdict(list), defaultdict(list)
    for each in learnt:
        by_tool[each.tool].append(each.line)
        for stem in (topic := frozenset(stems(each.topic))):
            by_stem[stem].append((each, topic))
    advice = {tool: f"Learnt about {tool}: {' | '.join(lines[:MOST_HINTS])}" for tool, lines in by_tool.items() if tool}
    return Snapshot("\n".join(["Core memory:", *parts]) if parts else "", advice, dict(by_stem))


def _hints(snapshot: Snapshot, said: set[str], shown: str) -> list[str]:
    """The learnings of whose topic at least half is in the message, and that the prompt does not hold already."""
    near = {
        each for stem in said for each, topic in snapshot.by_stem.get(stem, ()) if 2 * len(topic & said) >= len(topic)
    }
    newest = sorted((each for each in near if each.line not in shown), key=lambda each: -each.id)[:MOST_HINTS]
    return [f"{'Solved before' if each.solution else 'Learnt'}: {each.line}" for each in newest]
