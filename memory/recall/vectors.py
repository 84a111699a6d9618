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
    from memory.recall.codes import Codes, Entry

Embed = Callable[[Sequence[str]], Awaitable[Sequence[Sequence[float]]]]
BATCH, PAGE = 64, 2000
REMEMBERED = 256  # vectors of messages, kept from their turn until they are indexed
_ENTRY = passages.c["id", "audience", "untrusted"]
_WAITING = (
    select(
        *_ENTRY, passages.c.terms, func.substr(events.c.text, passages.c.start + 1, passages.c.stop - passages.c.start)
    )
    .join(events)
    .where(passages.c.vector.is_(None))
    .order_by(passages.c.id.desc())
    .limit(BATCH)
)
# A passage that was rewritten meanwhile has the same id, but must not get the old text's vector.
_STORE = passages.update().where(
    passages.c.id == bindparam("passage"),
    passages.c.terms == bindparam("of"),
    passages.c.audience == bindparam("whose"),
    passages.c.untrusted == bindparam("doubted"),
)
_STORED = (
    select(*_ENTRY, passages.c.vector)
    .where(passages.c.id > bindparam("after"), passages.c.vector.is_not(None))
    .order_by(passages.c.id)
    .limit(PAGE)
)


class Vectors:
    """One model's. Only one task at a time may call `step`."""

    def __init__(self, database: Database, model: str, embed: Embed, library: Any) -> None:
        self.model = model
        self.codes: Codes = library.Codes()
        self._database, self._embed, self._quantise = database, embed, library.quantise
        self._recent: dict[int, bytes] = {}

    @classmethod
    async def open(cls, database: Database, model: str, embed: Embed) -> "Vectors":
        """Reads the stored vectors, or wipes them if another model made them."""
        vectors = cls(database, model, embed, await load("memory.recall.codes"))
        same = await database.value(select(embedder)) == model
        if not same:
            await database.execute(embedder.delete())
        after: int | None = 0
        while after is not None:
            after = await (
                database.read(partial(vectors._read, after)) if same else database.write(partial(_wipe, after))
            )
        if not same:
            await database.execute(embedder.insert().values(model=model))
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
        """Embeds the newest passages that lack a vector. Returns whether more may be waiting."""
        waiting, stale = await self._database.read(
            lambda connection: (connection.execute(_WAITING).all(), connection.scalar(select(dropped).limit(1)))
        )
        if not waiting and not stale:
            return False
        made = {row[-1]: self._recent.pop(hash(row[-1]), b"") for row in waiting}
        if texts := [text for text, vector in made.items() if not vector]:
            made |= zip(texts, self._quantise(await self._embed([text.strip() or "-" for text in texts])), strict=True)

        def store(connection: Connection) -> tuple[Sequence[int], list["Entry"]]:
            gone = connection.scalars(dropped.delete().returning(dropped.c.passage)).all()
            entries = []
            for passage, audience, untrusted, terms, text in waiting:
                same = {"passage": passage, "of": terms, "whose": audience, "doubted": untrusted}
                if connection.execute(_STORE, {**same, "vector": made[text]}).rowcount:
                    entries.append((passage, audience, untrusted, made[text]))
            return gone, entries

        def mirror(written: "asyncio.Future[tuple[Sequence[int], list[Entry]]]") -> None:
            if not written.exception():
                gone, entries = written.result()
                self.codes.drop(gone)
                self.codes.add(entries)
                if gone:
                    self._recent.clear()

        written = self._database.write(store)
        written.add_done_callback(mirror)  # even if this task is cancelled meanwhile
        await asyncio.shield(written)
        return len(waiting) == BATCH

    def _read(self, after: int, connection: Connection) -> int | None:
        rows: Sequence[Any] = connection.execute(_STORED, {"after": after}).all()
        self.codes.add(rows)
        return rows[-1][0] if rows else None


def _wipe(after: int, connection: Connection) -> int | None:
    if ids := connection.scalars(_STORED, {"after": after}).all():
        connection.execute(passages.update().where(passages.c.id.between(ids[0], ids[-1])).values(vector=None))
    return max(ids, default=None)
