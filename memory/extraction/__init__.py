"""Fills the graph, the learnings and core memory from new source text, one model call to a batch."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, func, select

from memory import blocks, bookmarks
from memory.database import Database
from memory.events import Event, Kind
from memory.extraction import sources
from memory.extraction.claims import Claim, grounded, objects
from memory.extraction.sources import APPROVED, Passage, Stream
from memory.extraction.store import Licence, speaker_of, store_claims, store_links
from memory.graph import read_entities
from memory.graph.names import CLEAN, TOPIC, Scope, keys_in
from memory.log import fetch
from memory.summaries import Write
from memory.tables.graph import aliases, entities, facts
from memory.tables.graph import bookmarks as bookmark_rows
from memory.tables.log import events
from memory.tables.summaries import summaries

MOST_KNOWN = 30
TALLY = "tally:"  # counters share the bookmarks' table, so that they commit with the work


@dataclass(frozen=True)
class Extraction:
    database: Database
    write: Write
    owner: str
    zone: ZoneInfo
    owners_threads: Callable[[Connection, Collection[str]], Collection[str]]  # those on which the owner is proven
    update_core: bool

    async def step(self, stream: Stream) -> float:
        """Reads about one batch, and returns how far it has got: infinity at the end. A model's Fault loses nothing."""
        taken, start, end = await self.database.read(lambda connection: sources.page(connection, stream))
        if end == start:
            return math.inf
        if stream is not Stream.LINKS:
            for batch in sources.batches(taken):
                await self._extract(batch, stream)

        def finish(connection: Connection) -> None:
            if bookmarks.position(connection, stream) == start:  # or a rebuild has begun meanwhile
                for event in _unchanged(connection, taken) if stream is Stream.LINKS else ():
                    store_links(connection, event)
                bookmarks.move(connection, stream, end)

        await self.database.write(finish)
        return end

    async def _extract(self, batch: Sequence[Passage], stream: Stream) -> None:
        request, licence = await self.database.read(partial(self._prepare, batch, stream))
        answer = await self.write("memory_extraction", request)
        items = list(objects(answer))
        claims = grounded(items, batch)
        junk = not items and "none" not in answer[:40].lower() and "[]" not in answer
        await self.database.write(
            partial(_store, claims, licence, Counter(batches=1, junk=int(junk), offered=len(items)))
        )

    def _prepare(self, batch: Sequence[Passage], stream: Stream, connection: Connection) -> tuple[str, Licence]:
        scope, heard = Scope.of(batch[0].event), [passage.event for passage in batch]
        private = stream is Stream.LIVE and scope == CLEAN
        threads = self.owners_threads(connection, {event.thread for event in heard}) if private else ()
        proven = [event for event in heard if event.thread in threads and event.kind in (Kind.MESSAGE, Kind.FACT)]
        used = {event.id: _tools_before(connection, event) for event in proven}
        parts = _known(connection, scope, "\n".join(passage.text for passage in batch))
        if proven and self.update_core:
            held = blocks.current(connection)
            listed = [f"{label}: {held[label].text if label in held else ''}" for label in blocks.SELF_UPDATING]
            parts.append("\n".join(["Blocks:", *listed]))
        for number, passage in enumerate(batch, 1):
            event = passage.event
            day, speaker = datetime.fromtimestamp(event.time, self.zone).date(), speaker_of(event, self.owner).name
            after = f", after the tools {', '.join(used[event.id])}" if used.get(event.id) else ""
            parts.append(f"[{number}] {day}, {event.kind} by {speaker}{after}:\n{passage.text}")
        tools = {tool for names in used.values() for tool in names}
        return "\n\n".join(parts), Licence(self.owner, used.keys(), tools, self.update_core)


def tally(connection: Connection) -> Counter[str]:
    """How many `batches` were read, how many answers were `junk`, and how many claims were `offered` and `kept`."""
    rows = connection.execute(select(bookmark_rows).where(bookmark_rows.c.name.startswith(TALLY)))
    return Counter({name.removeprefix(TALLY): count for name, count in rows})


def restart(connection: Connection) -> None:
    """Empties the graph and the summary tree, so that the log is read again from its start."""
    connection.execute(summaries.delete())
    connection.execute(entities.delete())
    names = bookmark_rows.c.name
    connection.execute(bookmark_rows.delete().where(names.in_(list(Stream)) | names.startswith(TALLY)))


def approve_imports(connection: Connection, up_to: int) -> None:
    bookmarks.move(connection, APPROVED, max(up_to, bookmarks.position(connection, APPROVED)))


def _store(claims: Sequence[Claim], licence: Licence, counts: Counter[str], connection: Connection) -> None:
    kept = sum(
        store_claims(connection, event, [claim for claim in claims if claim.event.id == event.id], licence)
        for event in _unchanged(connection, [claim.event for claim in claims])
    )
    for name, count in (tally(connection) + counts + Counter(kept=kept)).items():
        bookmarks.move(connection, TALLY + name, count)


def _unchanged(connection: Connection, read: Sequence[Event]) -> list[Event]:
    """Leaves out what was forgotten or redacted while the model worked."""
    texts = {event.id: event.text for event in read}
    stored = fetch(connection, select(events).where(events.c.id.in_(texts)).order_by(events.c.id))
    return [event for event in stored if event.text == texts[event.id]]


def _tools_before(connection: Connection, event: Event) -> list[str]:
    """The tools that ran just before a message, and that a correction may be about."""
    earlier = select(events.c.kind, events.c.data).where(events.c.thread == event.thread, events.c.id < event.id)
    rows = connection.execute(earlier.order_by(events.c.id.desc()).limit(12))
    names = [data.get("tool") for kind, data in rows if kind == Kind.RESULT and not data.get("failed")]
    return [name for name in dict.fromkeys(names) if name and name != "load_tools"]


def _known(connection: Connection, scope: Scope, text: str) -> list[str]:
    """The names in use, so that the model spells them the same way again. No earlier fact is shown."""
    named = entities.c.id.in_(select(aliases.c.entity).where(aliases.c.key.in_(keys_in(text))))
    found = read_entities(connection, named, entities.c.kind != TOPIC, scope.holds(entities), limit=MOST_KNOWN)
    topics = read_entities(connection, entities.c.kind == TOPIC, scope.holds(entities), limit=MOST_KNOWN // 2)
    common = select(facts.c.relation).where(scope.holds(facts)).group_by(facts.c.relation)
    lists = {
        "entities": [entity.label for entity in found],
        "topics": [topic.label for topic in topics],
        "relations": list(connection.scalars(common.order_by(func.count().desc()).limit(MOST_KNOWN // 2))),
    }
    return [f"Known {what}: {'; '.join(names)}" for what, names in lists.items() if names]
