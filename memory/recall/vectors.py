"""Gives each passage its vector, in the background, and keeps the copy in memory in step with the database."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, bindparam, func, select

from memory.database import Database
from memory.discovery import load
from memory.faults import Fault
from memory.tables.log import events
from memory.tables.search import dropped, embedder, passages

if TYPE_CHECKING:
    from memory.recall.codes import Codes

Embed = Callable[[Sequence[str]], Awaitable[Sequence[Sequence[float]]]]
BATCH, PAGE = 64, 2000
REMEMBERED = 256  # vectors of messages, kept from their turn until they are indexed
KEPT_DROPS = 10_000  # for other machines that have yet to read of them
_WAITING = (
    select(
        passages.c.id,
        passages.c.terms,
        func.substr(events.c.text, passages.c.start + 1, passages.c.stop - passages.c.start),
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
_STORED = (
    select(*passages.c["id", "audience", "untrusted", "vector", "serial"])
    .where(passages.c.serial > bindparam("after"))
    .order_by(passages.c.serial)
    .limit(PAGE)
)
_DROPPED = select(dropped).where(dropped.c.id > bindparam("after")).order_by(dropped.c.id)


class Vectors:
    """One model's. Only one task at a time may call `step`."""

    def __init__(self, database: Database, model: str, embed: Embed, library: Any) -> None:
        self.model = model
        self.codes: Codes = library.Codes()
        self._database, self._embed, self._quantise = database, embed, library.quantise
        self._recent: dict[int, bytes] = {}
        self._serial = self._dropped = 0  # how far the copy in memory has got

    @classmethod
    async def open(cls, database: Database, model: str, embed: Embed) -> "Vectors":
        """Reads the stored vectors, or wipes them if another model made them."""
        vectors = cls(database, model, embed, await load("memory.recall.codes"))
        while await database.write(partial(_adopt, model)):
            pass
        while await database.read(vectors._follow):
            pass
        return vectors

    async def of(self, text: str, seconds: float) -> bytes | None:
        """None if the model fails or is slow; the search then goes by words."""
        with suppress(Fault, TimeoutError):
            async with asyncio.timeout(seconds):
                vector: bytes = self._quantise(await self._embed([text]))[0]
            self._recent[hash(text)] = vector
            if len(self._recent) > REMEMBERED:
                del self._recent[next(iter(self._recent))]
            return vector
        return None

    async def step(self) -> bool:
        """Embeds the newest passages that lack a vector. Returns whether there may be more to do."""
        if waiting := await self._database.rows(_WAITING):
            made = {text: self._recent.pop(hash(text), b"") for _, _, text in waiting}
            if texts := [text for text, vector in made.items() if not vector]:
                vectors = await self._embed([text.strip() or "-" for text in texts])
                made |= zip(texts, self._quantise(vectors), strict=True)
            rows = [{"passage": passage, "of": terms, "vector": made[text]} for passage, terms, text in waiting]
            await self._database.write(partial(self._store, rows))
        return await self._database.read(self._follow) or len(waiting) == BATCH

    def _store(self, rows: list[dict[str, Any]], connection: Connection) -> None:
        count = embedder.update().where(embedder.c.model == self.model).values(serial=embedder.c.serial + len(rows))
        if not (last := connection.scalar(count.returning(embedder.c.serial))):
            raise Fault("Another machine uses another embedding model; give them all the same EMBEDDING_MODEL.")
        connection.execute(_STORE, [{**row, "serial": last - place} for place, row in enumerate(rows)])
        if self._dropped > KEPT_DROPS:
            connection.execute(dropped.delete().where(dropped.c.id < self._dropped - KEPT_DROPS))

    def _follow(self, connection: Connection) -> bool:
        """Drops come first, because a rewritten event's passages take the ids of the old ones."""
        if gone := connection.execute(_DROPPED, {"after": self._dropped}).all():
            self.codes.drop([row.passage for row in gone])
            self._dropped, self._recent = gone[-1].id, {}
        rows: Sequence[Any] = connection.execute(_STORED, {"after": self._serial}).all()
        if rows:
            self.codes.add(rows)
            self._serial = rows[-1].serial
        return len(rows) == PAGE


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
