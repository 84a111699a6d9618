"""Forgets a phrase, a person, a thread or an import: in every table, and in every file that Famulus writes."""

import asyncio
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sqlalchemy import ColumnElement, Connection, exists, func, select

from agent.approvals import State
from agent.bus import Update
from agent.palace import scrub_palace
from agent.tables.approvals import approvals, grants
from agent.tables.jobs import jobs, runs
from agent.tables.outbox import outbox
from agent.tables.people import people
from agent.tables.threads import pending, threads
from agent.window import result_key
from memory import bookmarks, derived
from memory.batches import batches
from memory.events import Kind
from memory.faults import Fault
from memory.forgetting.echoes import echoes
from memory.forgetting.erasing import BLANK, erase
from memory.forgetting.matching import SHORTEST_PHRASE, SOURCES, Selection, holds, phrase_pattern, select_phrase, stream
from memory.imports.summaries import summary_file
from memory.tables.imports import imports
from memory.tables.log import events, files
from memory.tombstones import bury, wording, words_of

if TYPE_CHECKING:
    from agent.assistant import Assistant

What = Literal["phrase", "person", "thread", "import"]
BACKUPS = "backups"  # in `assistant.state`: the paths of the archives that have been written
OWN_FILES = ("context/**/*", "skills*/**/*", "agents/*", "workspace/**/*")  # the owner's: named, never changed
DUMPS, LOGS = "dumps/*", "famulus.log*"
COPIES = (DUMPS, "import-summaries/*", "import-uploads/*")  # ours
_HEARING = select(pending.c.event, pending.c.thread).join(events).where(events.c.kind != Kind.COMMAND)
_QUEUED = select(pending.c.event, pending.c.thread).where(~pending.c.urgent)
_results = events.alias()
_ACTING = select(events.c.thread).where(  # a turn's side effect has begun, and has no result yet
    events.c.thread.in_(select(pending.c.thread)),
    events.c.turn.in_(select(pending.c.event)),
    events.c.kind == Kind.INTENT,
    ~exists().where(_results.c.key == func.replace(events.c.key, "intent:", result_key(""))),
)


@dataclass
class Found:
    selection: Selection
    settled: int  # every turn up to this event had ended when the search began
    pattern: re.Pattern[str] | None = None
    phrase: str = ""
    whole_threads: set[str] = field(default_factory=set)
    imports: set[int] = field(default_factory=set)
    aliased: set[str] = field(default_factory=set)  # the wording of imported events that use another of their names
    aliases: set[tuple[str, str]] = field(default_factory=set)  # those names, with each imported thread about them


@dataclass(frozen=True)
class Forgotten:
    messages: int
    derived: dict[str, int]
    still_in: list[str]  # backups and source files, which Famulus never rewrites

    def __str__(self) -> str:
        made = "".join(f", {count} {name.replace('_', ' ')}" for name, count in self.derived.items() if count)
        left = "".join(f"\n- {path}" for path in self.still_in)
        return f"Forgotten: {self.messages} messages{made}." + (f" These may still hold it:{left}" if left else "")


class Forgetting:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._database = assistant.database

    async def find(self, what: What, text: str) -> Found:
        return await self._database.read(lambda connection: _find(connection, what, text.strip()))

    async def forget(self, what: What, text: str) -> Forgotten:
        assistant, found = self._assistant, await self.find(what, text)
        waiting = {row[0]: row[1] for row in await self._database.rows(_QUEUED)}
        if busy := {waiting[event] for event in waiting.keys() & found.selection.events}:
            for thread in busy:  # a turn that is still reading it would write it again
                await assistant.stop_turn(thread)
            found = await self.find(what, text)
        found.selection.events -= {event for (event,) in await self._database.rows(select(pending.c.event))}
        selection, messages = found.selection, found.selection.messages
        if not selection.events and not found.pattern:
            return Forgotten(0, {}, [])
        echoed = await self._database.read(lambda connection: echoes(connection, selection.events))
        sources = await self._database.rows(select(imports.c.path).where(imports.c.id.in_(found.imports)))

        def store(connection: Connection) -> tuple[dict[str, int], set[str]]:
            _catch_up(connection, found)
            selection.include(echoed)
            reading = _shut_out(connection, selection)
            counts = derived.purge(connection, found.pattern, selection.events)
            _erase_beside_the_log(connection, found)
            whole = [name for name in found.whole_threads if name.startswith("@import:")]
            bury(connection, [found.phrase], [*whole, *found.aliased], found.aliases)
            erase(connection, selection, found.whole_threads)
            if what == "import":
                connection.execute(imports.delete().where(imports.c.id.in_(found.imports)))
            return counts, reading

        async def commit() -> dict[str, int]:
            counts, reading = await self._database.write(store)
            for thread in reading:
                assistant.dispatcher.wake((thread, False))
            return counts

        counts = await asyncio.shield(commit())
        for thread in selection.threads:  # a file's summary may retell what was erased from it
            if thread.startswith("@import:"):
                await assistant.home.delete(summary_file(thread))
        left = await self._finish(found.pattern, selection.events)
        return Forgotten(messages, counts, [*(path for (path,) in sources), *left])

    async def reset(self, typed_in: str = "") -> Forgotten:
        """Everything that was said, imported or derived. Schedules, pairings, settings and spending stay.

        `typed_in` is the thread whose queue is running this as a command, and so cannot be stopped.
        """
        for thread in {thread for _, thread in await self._database.rows(_HEARING)} - {typed_in}:
            await self._assistant.stop_turn(thread)

        def store(connection: Connection) -> tuple[int, dict[str, int]]:
            count = connection.scalar(select(func.count()).where(events.c.kind.in_((*SOURCES, Kind.REPLY))))
            counts = derived.purge(connection, None, ())
            connection.execute(imports.delete())
            connection.execute(approvals.delete().where(approvals.c.state != State.APPROVED))
            connection.execute(events.delete().where(events.c.thread.startswith("@import:")))
            selection = Selection()
            for event in stream(connection, events.c.id.not_in(select(jobs.c.event)), events.c.kind != Kind.INTENT):
                selection.add(event)
            selection.events -= set(connection.scalars(select(pending.c.event)))
            erase(connection, selection, selection.threads)
            return count or 0, counts

        return Forgotten(*await self._database.write(store), await self._finish(None, set()))

    async def _finish(self, pattern: re.Pattern[str] | None, ids: set[int]) -> list[str]:
        assistant = self._assistant
        assistant.bus.publish(Update(derived.CHANGED))
        notes = [*map(str, await scrub_palace(assistant, pattern, ids))]
        everything = not (pattern or ids)
        own = await asyncio.to_thread(_sweep_home, assistant.home.folder, pattern, everything=everything)
        await self._database.scrub()
        for pack in list(assistant.registry.packs.values()) if pattern or everything else ():
            try:
                own += await pack.forget(pattern) if pack.forget else ()
            except Fault as fault:
                notes += [f"the files of the pack {pack.name}: {fault}"]
        recorded = map(Path, await assistant.state.get(BACKUPS, []))
        return [str(path) for path in (*notes, *own, *await asyncio.to_thread(list, filter(Path.exists, recorded)))]


def _find(connection: Connection, what: What, text: str) -> Found:
    oldest_waiting = connection.scalar(select(func.min(pending.c.event)))
    found = Found(Selection(), oldest_waiting or bookmarks.newest_event(connection))
    selection = found.selection
    wanted: list[ColumnElement[bool]]
    if what in ("phrase", "person"):
        found.pattern, found.phrase = phrase_pattern(text), text
        select_phrase(connection, text, selection)
    if what == "person":
        spoke = [
            name
            for name in connection.scalars(select(events.c.speaker).distinct())
            if name and found.pattern and found.pattern.search(name)
        ]
        about = derived.events_about(connection, text)
        wanted = [events.c.speaker.in_(spoke), *(events.c.id.in_(ids) for ids in batches(about))]
    elif what == "thread":
        wanted = [events.c.thread == text]
    elif what == "import":
        named = imports.c.id == int(text) if text.isdecimal() and len(text) < 18 else imports.c.path == text
        if not (number := connection.scalar(select(imports.c.id).where(named))):
            raise Fault("There is no such import; /ingest lists them with their numbers.")
        found.imports.add(number)
        wanted = [events.c.data["import"].as_integer() == number]
    else:
        wanted = []
    for where in wanted:
        for event in stream(connection, where):
            selection.add(event)
    if what == "person":
        _follow_aliases(connection, found, about)
    if what in ("thread", "import"):
        found.whole_threads = set(selection.threads)
    for ids in batches(selection.events) if what != "import" else ():
        found.imports.update(
            filter(None, connection.scalars(select(events.c.data["import"].as_integer()).where(events.c.id.in_(ids))))
        )
    return found


def _follow_aliases(connection: Connection, found: Found, about: set[int]) -> None:
    """In an imported file or conversation that speaks of the person, their other names mean them throughout.

    Extraction may have read only its summary, and its next version may word a passage differently.
    """
    names = derived.other_names(connection, found.phrase)
    names = {name for name in names if len("".join(words_of(name))) >= SHORTEST_PHRASE}
    pattern, selection = phrase_pattern(found.phrase, *names), found.selection
    imported = [thread for thread in selection.threads if thread.startswith("@import:")]
    found.aliases = {(thread, name) for thread in imported for name in names}
    for batch in batches(imported):
        for event in stream(connection, events.c.thread.in_(batch)):
            if event.id in about or pattern.search(event.text):
                selection.add(event)
                if found.pattern and not found.pattern.search(said := wording(event.speaker, event.text)):
                    found.aliased.add(said)


def _catch_up(connection: Connection, found: Found) -> None:
    """Adds what turns have written since the search, which is too slow to hold up every write."""
    if found.pattern:
        select_phrase(connection, found.phrase, found.selection, after=found.settled)
    found.selection.events -= set(connection.scalars(select(pending.c.event)))
    found.selection.include(echoes(connection, found.selection.events, after=found.settled))


def _shut_out(connection: Connection, selection: Selection) -> set[str]:
    """Makes turns start again from what is left, and returns their threads.

    Any of them may have recalled it, which the log shows only once the model has answered. One that is busy with a side
    effect is spared, so as not to lose the outcome: it reads the log afresh afterwards.
    """
    spared = set(connection.scalars(_ACTING)) - selection.threads
    reading = {thread for _, thread in connection.execute(_HEARING)} - spared
    connection.execute(threads.update().where(threads.c.id.in_(reading)).values(epoch=threads.c.epoch + 1))
    return reading


def _erase_beside_the_log(connection: Connection, found: Found) -> None:
    pattern = found.pattern
    for ids in batches(found.selection.events):
        connection.execute(outbox.delete().where(outbox.c.event.in_(ids)))
    for row in connection.execute(select(approvals)).all():
        forgets, change = row.tool == "forget", approvals.update().where(approvals.c.id == row.id)
        if forgets:  # its examples may be of what is being erased
            connection.execute(change.values(reason="it cannot be undone"))
        written = [row.arguments, row.scope, "" if forgets else row.reason]
        if (row.thread in found.whole_threads) or (pattern and holds(written, pattern)):
            # The approval that asked for this is emptied too, but left to tell its outcome.
            state = row.state if forgets and row.state == State.APPROVED else State.CLOSED
            connection.execute(change.values(arguments={}, reason=BLANK, scope="", state=state))
    if not pattern:
        return
    for column in (people.c.name, people.c.handle, runs.c.progress, outbox.c.error):
        if values := [
            value for value in connection.scalars(select(column).distinct()) if value and pattern.search(value)
        ]:
            connection.execute(column.table.update().where(column.in_(values)).values({column: ""}))
    connection.execute(
        grants.delete().where(grants.c.scope.in_([*filter(pattern.search, connection.scalars(select(grants.c.scope)))]))
    )
    for number, name, media_type in connection.execute(select(files.c.id, files.c.name, files.c.media_type)).all():
        this = files.c.id == number
        content = connection.scalar(select(files.c.content).where(this)) if media_type.startswith("text/") else None
        if pattern.search(name) or (content and pattern.search(content.decode(errors="ignore"))):
            connection.execute(files.delete().where(this))


def _sweep_home(home: Path, pattern: re.Pattern[str] | None, *, everything: bool) -> list[Path]:
    """Empties our own plain copies that may hold it, and returns the owner's files that do."""

    def holding(*globs: str) -> Iterator[Path]:
        for path in (path for glob in globs for path in home.glob(glob) if path.is_file()):
            if not pattern or (path.stat().st_size < 50_000_000 and holds(path.read_text(errors="ignore"), pattern)):
                yield path

    for path in holding(*COPIES) if pattern or everything else holding(DUMPS):
        path.unlink()
    if not pattern:
        return []
    for path in holding(LOGS):
        path.write_text(pattern.sub(BLANK, path.read_text(errors="ignore")))
    return [*holding(*OWN_FILES)]
