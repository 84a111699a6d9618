"""Gives each passage its vector, in the background, and keeps their index in step with the database."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, bindparam, func, select

from memory.database import Database
from memory.discovery import load
from memory.faults import Fault
from memory.recall.traits import BITS
from memory.tables.log import events
from memory.tables.search import dropped, embedder, passages

if TYPE_CHECKING:
    from memory.recall.candidates import VectorIndex
    from memory.recall.features import Meanings

Embed = Callable[[Sequence[str]], Awaitable[Sequence[Sequence[float]]]]
Quantise = Callable[[Sequence[Sequence[float]]], list[bytes]]
INDEXES = {"sqlite": "memory.recall.codes", "postgresql": "memory.recall.pgvector"}
BATCH, PAGE = 64, 2000
REMEMBERED = 512  # the latest vectors, so that a message is embedded once for both its turn and the index
_WAITING = (
    select(
        passages.c.id,
        passages.c.terms,
        func.substr(events.c.text, passages.c.start + 1, passages.c.stop - passages.c.start),
        passages.c.traits,
    )
    .join(events)
    .where(passages.c.serial.is_(None))
    .order_by(passages.c.id.desc())
    .limit(BATCH)
)
# A passage that was rewritten meanwhile has the same id, but must not get the old text's vector.
_STORE = passages.update().where(
    passages.c.id == bindparam("passage"),
    passages.c.terms == bindparam("of"),
    passages.c.serial.is_(None),
)
_DROPPED = select(dropped).where(dropped.c.id > bindparam("after")).order_by(dropped.c.id)


@dataclass
class Vectors:
    """One model's. Only one task at a time may call `step`."""

    model: str
    index: "VectorIndex"
    meanings: "Meanings"
    _database: Database
    _embed: Embed
    _quantise: Quantise
    _recent: OrderedDict[int, bytes] = field(default_factory=OrderedDict)
    _dropped: int = 0  # the last drop that the index has heard of

    @classmethod
    async def open(cls, database: Database, model: str, embed: Embed) -> "Vectors":
        """Reads the stored vectors, or wipes them if another model made them."""
        index = await load(INDEXES[await database.read(lambda connection: connection.dialect.name)])
        codes, meanings = await load("memory.recall.codes"), await load("memory.recall.meanings")
        vectors = cls(model, index.Index(), meanings.meanings, database, embed, codes.quantise)
        while await database.write(partial(_adopt, model)):
            pass
        while await database.read(vectors._follow):
            pass
        return vectors

    async def of(self, text: str, seconds: float) -> bytes | None:
        """None if the model fails or is slow; the search then goes by words."""
        with suppress(Fault, TimeoutError):
            async with asyncio.timeout(seconds):
                return (await self._of_each([text]))[text]
        return None

    async def step(self) -> bool:
        """Embeds the newest passages that lack a vector. Returns whether there may be more to do."""
        if waiting := await self._database.rows(_WAITING):
            made = await self._of_each([text for _, _, text, traits in waiting if not traits & BITS["empty"]])
            rows = [{"passage": passage, "of": terms, "vector": made.get(text)} for passage, terms, text, _ in waiting]
            await self._database.write(partial(self._store, rows))
        return await self._database.read(self._follow) or len(waiting) == BATCH

    async def _of_each(self, texts: Sequence[str]) -> dict[str, bytes]:
        recent = self._recent
        made = {text: recent.get(hash(text), b"") for text in texts}
        if new := [text for text, vector in made.items() if not vector]:
            made |= zip(new, self._quantise(await self._embed([text.strip() or "-" for text in new])), strict=True)
        for text, vector in made.items():
            recent[hash(text)] = vector
            recent.move_to_end(hash(text))
        while len(recent) > REMEMBERED:
            recent.popitem(last=False)
        return made

    def _store(self, rows: list[dict[str, Any]], connection: Connection) -> None:
        count = embedder.update().where(embedder.c.model == self.model).values(serial=embedder.c.serial + len(rows))
        if not (last := connection.scalar(count.returning(embedder.c.serial))):
            raise Fault("Another machine uses another embedding model; give them all the same EMBEDDING_MODEL.")
        connection.execute(_STORE, [{**row, "serial": last - place} for place, row in enumerate(rows)])
        if self._dropped:
            connection.execute(dropped.delete().where(dropped.c.id < self._dropped))

    def _follow(self, connection: Connection) -> bool:
        if gone := connection.execute(_DROPPED, {"after": self._dropped}).all():
            self._dropped, self._recent = gone[-1].id, OrderedDict()
        return self.index.follow(connection, [row.passage for row in gone])


def _adopt(model: str, connection: Connection) -> bool:
    """Wipes a page of another model's vectors. Returns whether there were any."""
    if connection.scalar(select(embedder.c.model)) == model:
        return False
    connection.execute(embedder.delete())
    page = select(passages.c.id).where(passages.c.serial > 0).limit(PAGE)
    if connection.execute(passages.update().where(passages.c.id.in_(page)).values(vector=None, serial=None)).rowcount:
        return True
    connection.execute(embedder.insert().values(model=model, serial=0))
    return False
