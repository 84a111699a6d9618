"""Searches the event log and packs the best passages into a budget of characters."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import partial
from typing import Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt
from sqlalchemy import Connection, bindparam, select

from memory.database import Database
from memory.discovery import load
from memory.events import Event
from memory.faults import Fault
from memory.log import fetch
from memory.recall.candidates import DEEP, QUICK, Candidates, Nearest, Passage, gather
from memory.recall.indexer import Indexer, OpenEmbedder
from memory.recall.passages import index_again
from memory.recall.query import Query, Scope
from memory.recall.selection import ALIKE, Bearing, Ranked, cost, leading, pack
from memory.recall.today import said_elsewhere
from memory.recall.traits import is_small_talk
from memory.recall.vectors import Embed
from memory.section import Section
from memory.tables.log import events

SEARCHES_AT_ONCE = 2  # which leaves a connection free for other threads' turns
SEARCH_PATIENCE, TURN_PATIENCE = 10, 1.5  # seconds, for a question's vector
_EVENTS = select(events).where(events.c.id.in_(bindparam("ids", expanding=True)))


def _model_name(name: object) -> str:
    return "" if str(name).strip().lower() in ("off", "false", "none") else str(name)


class RecallSettings(Section):
    automatic_chars: NonNegativeInt
    embedding_model: Annotated[str, BeforeValidator(_model_name)]
    least_similarity: Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage of an event. The log keeps where it lies, never a copy of it."""

    event: Event
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.event.text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]
    withheld: int  # untrusted matches that were left out


async def _unwired(name: str) -> Embed:
    raise Fault("No embedder is wired in.")


class Recall:
    def __init__(
        self, database: Database, settings: RecallSettings, zone: tzinfo = UTC, open_embedder: OpenEmbedder = _unwired
    ) -> None:
        self.indexer = Indexer(database, settings.embedding_model, open_embedder)
        self._database, self._settings, self._zone = database, settings, zone
        self._turns = asyncio.Semaphore(SEARCHES_AT_ONCE)
        self._rank: Callable[[Query, Candidates], list[Ranked]] | None = None

    def configure(self, settings: RecallSettings, zone: tzinfo) -> None:
        self._settings, self._zone = settings, zone
        self.indexer.use(settings.embedding_model)

    async def run(self) -> None:
        """The background work: it loads the ranker and the embedder, then embeds whatever is stored."""
        await asyncio.sleep(0.5)  # a message that is waiting at the start goes first
        await self._load_ranker()
        await self.indexer.run()

    async def catch_up(self) -> None:
        """Returns once everything stored so far is indexed: by its words alone, if the embedder is out of reach."""
        await self.indexer.catch_up()

    async def rebuild(self) -> None:
        """Makes the indexes again from the log, a little at a time, so that searches find everything meanwhile."""
        after: int | None = 0
        while after is not None:
            after = await self._database.write(partial(index_again, after=after))
        await self.catch_up()

    async def search(
        self, question: str, audience: str, max_chars: int, *, untrusted: bool, known: Collection[int] = ()
    ) -> Found:
        """The best passages that `audience` may see, but for the events that the asker already has."""
        await self._load_ranker()
        query, scope = Query.read(question, datetime.now(self._zone)), Scope(audience, untrusted, known)
        nearest = await self._embed(query, SEARCH_PATIENCE) if question.strip() else None

        def find(connection: Connection) -> Found:
            candidates = gather(connection, query, scope, DEEP, nearest)
            hits = _hits(connection, pack(self._ranked(query, candidates, scope), max_chars))
            return Found(hits, len({passage.event for passage in candidates.withheld}))

        async with self._turns:
            return await self._database.read(find)

    async def relevant(
        self, message: str, audience: str, max_chars: int, *, untrusted: bool, known: Collection[int]
    ) -> Found:
        """What is worth putting in front of the model beside a new message. Often that is nothing."""
        if is_small_talk(message):
            return Found([], 0)
        query, scope = Query.read(message, datetime.now(self._zone)), Scope(audience, untrusted, known)
        nearest = await self._embed(query, TURN_PATIENCE) if query.terms else None

        def find(connection: Connection) -> Found:
            candidates = gather(connection, query, scope, QUICK, nearest)
            bearing, least = Bearing(query, candidates), self._settings.least_similarity
            ranked = leading([one for one in self._ranked(query, candidates, scope) if bearing.bears(one, least)])
            chosen = pack(ranked, max_chars, ALIKE)
            today = [p for p in said_elsewhere(connection, query, scope) if p.event not in known and p not in chosen]
            chosen += pack([Ranked(0, passage) for passage in today], max_chars - sum(map(cost, chosen)), ALIKE)
            withheld = {passage.event for passage in candidates.withheld if bearing.shares_words(passage)}
            return Found(_hits(connection, chosen), len(withheld))

        async with self._turns:
            return await self._database.read(find)

    async def _load_ranker(self) -> None:
        self._rank = self._rank or (await load("memory.recall.ranker")).rank

    async def _embed(self, query: Query, seconds: float) -> Nearest | None:
        if not (vectors := self.indexer.vectors):
            return None
        query.vector = await vectors.of(query.text, seconds)
        return vectors.codes.nearest

    def _ranked(self, query: Query, candidates: Candidates, scope: Scope) -> list[Ranked]:
        if self._rank and candidates.passages:
            ranked = self._rank(query, candidates)
        else:  # in the first moments after a start, no turn waits for the ranker
            bearing = Bearing(query, candidates)
            ranked = [Ranked(8 * bearing.share(passage), passage) for passage in candidates.passages]
        return [one for one in ranked if one.passage.event not in scope.known]


def _hits(connection: Connection, chosen: Sequence[Passage]) -> list[Hit]:
    """Passages that follow each other in an event become one hit."""
    ids = list({passage.event for passage in chosen})
    found = {event.id: event for event in fetch(connection, _EVENTS, ids=ids)} if ids else {}
    by_id, hits = {passage.id: passage for passage in chosen}, []
    for passage in chosen:
        if passage.id in by_id:
            first = last = by_id.pop(passage.id)
            while first.id - 1 in by_id:
                first = by_id.pop(first.id - 1)
            while last.id + 1 in by_id:
                last = by_id.pop(last.id + 1)
            hits.append(Hit(found[passage.event], first.start, last.stop))
    return hits
