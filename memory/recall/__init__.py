"""Searches the event log and packs the best passages into a budget of characters."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Annotated

from pydantic import BeforeValidator, Field, NonNegativeInt
from sqlalchemy import func, select

from memory.database import Database, T, Work
from memory.discovery import load
from memory.recall.hits import Found, Hit
from memory.recall.indexer import Indexer, OpenEmbedder
from memory.recall.passages import index_again
from memory.recall.terms import is_foreign
from memory.recall.traits import is_small_talk
from memory.section import Section
from memory.tables.search import passages

if TYPE_CHECKING:
    from memory.recall.search import Search

__all__ = ["Found", "Hit", "Recall", "RecallSettings"]

ENGLISH_ONLY = "all-MiniLM"  # in the default embedder's name
SEARCHES_AT_ONCE = 2  # which leaves a connection free for other threads' turns
START_SECONDS = 0.5  # a message that is waiting at the start goes before the embedder
SEARCH_PATIENCE, TURN_PATIENCE = 10, 1.5  # seconds, for the model to load, and for a question's vector


def _model_name(name: object) -> str:
    return "" if str(name).strip().lower() in ("off", "false", "none") else str(name)


class RecallSettings(Section):
    automatic_chars: NonNegativeInt
    embedding_model: Annotated[str, BeforeValidator(_model_name)]
    least_similarity: Annotated[float, Field(ge=0, le=1)]


class Recall:
    def __init__(self, database: Database, settings: RecallSettings, zone: tzinfo, open_embedder: OpenEmbedder) -> None:
        self.indexer = Indexer(database, settings.embedding_model, open_embedder)
        self._database, self._settings, self._zone = database, settings, zone
        self._turns = asyncio.Semaphore(SEARCHES_AT_ONCE)
        self._search: type[Search] | None = None

    def configure(self, settings: RecallSettings, zone: tzinfo) -> None:
        self._settings, self._zone = settings, zone
        self.indexer.use(settings.embedding_model)

    async def run(self) -> None:
        """The background work: it loads the embedder, then embeds whatever is stored."""
        if self.indexer.model and not self.indexer.vectors:
            self.indexer.settled.clear()
        await asyncio.sleep(START_SECONDS)
        await self.indexer.run()

    async def catch_up(self) -> None:
        """Returns once everything stored so far is indexed: by its words alone, if the embedder is out of reach."""
        await self.indexer.catch_up()

    async def behind(self) -> int:
        """How many passages only their words find so far."""
        return int(await self._database.value(select(func.count()).where(passages.c.serial.is_(None))))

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
        with suppress(TimeoutError):
            async with asyncio.timeout(SEARCH_PATIENCE):
                await self.indexer.settled.wait()
        search = await self._prepare(question, audience, untrusted, known)
        if search.query.terms and (vectors := self.indexer.vectors):
            await search.embed(await self._read(search.reword), vectors, SEARCH_PATIENCE)
        return await self._read(partial(search.asked, room=max_chars, least=self._settings.least_similarity))

    async def relevant(
        self, message: str, audience: str, max_chars: int, *, untrusted: bool, known: Collection[int]
    ) -> Found:
        """What is worth putting in front of the model beside a new message. Often that is nothing."""
        if is_small_talk(message):
            return Found([], 0)
        search = await self._prepare(message, audience, untrusted, known)
        # To a model that knows only English, any two texts in another language are alike.
        misleads = ENGLISH_ONLY in self.indexer.model and is_foreign(search.query.text)
        if search.query.terms and not misleads and (vectors := self.indexer.vectors):
            # As it stands, so that this vector serves for indexing the message too.
            await search.embed(search.query.text, vectors, TURN_PATIENCE)
        return await self._read(partial(search.unasked, room=max_chars, least=self._settings.least_similarity))

    async def _prepare(self, text: str, audience: str, untrusted: bool, known: Collection[int]) -> "Search":
        self._search = self._search or (await load("memory.recall.search")).Search
        return self._search(text, datetime.now(self._zone), audience, untrusted, known)

    async def _read(self, work: Work[T]) -> T:
        async with self._turns:
            return await self._database.read(work)
