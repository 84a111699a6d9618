"""Cuts events into passages and indexes their words, in the transaction that stores them."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Connection, bindparam, select

from memory.forgetting.erasing import BLANK
from memory.recall.terms import terms
from memory.recall.traits import traits
from memory.tables.log import events
from memory.tables.search import PLACE_BITS, SEARCHED, passages, unindexed

WHOLE_CHARS = 1000  # an event up to this long is one passage
PIECE_CHARS = 700
BATCH = 500
_BREAKS = ("\n\n", "\n", ". ", "。", "? ", "! ", "，", " ")
_COPIED = ("thread", "kind", "audience", "untrusted", "source", "time")
_QUEUED = (
    select(events.c.id, events.c.text, events.c.speaker, *events.c[_COPIED])
    .where(events.c.id.in_(select(unindexed).order_by(unindexed.c.event).limit(BATCH)))
    .order_by(events.c.id)
)
_INSERT = passages.insert()
_DONE = unindexed.delete().where(unindexed.c.event == bindparam("id"))


def spans(text: str) -> Iterator[tuple[int, int]]:
    """They cover the text, and end at the strongest break in reach."""
    start, size = 0, max(PIECE_CHARS, len(text) >> (PLACE_BITS - 2))
    while len(text) - start > max(size, WHOLE_CHARS):
        places = ((text.rfind(mark, start + size // 2, start + size), len(mark)) for mark in _BREAKS)
        stop = next((place + width for place, width in places if place >= 0), start + size)
        yield start, stop
        start = stop
    yield start, len(text)


def index_queued(connection: Connection) -> None:
    while queued := connection.execute(_QUEUED).all():
        if rows := [row for event in queued if event.text != BLANK for row in _rows(*event)]:
            connection.execute(_INSERT, rows)
        connection.execute(_DONE, [{"id": event.id} for event in queued])
        if len(queued) < BATCH:
            return


def index_again(connection: Connection, after: int) -> int | None:
    """Queues the next events afresh. Returns the last one's id, or None at the end of the log."""
    query = select(events.c.id).where(events.c.id > after, events.c.kind.in_(SEARCHED)).order_by(events.c.id)
    index_queued(connection)
    if batch := connection.scalars(query.limit(BATCH)).all():
        connection.execute(passages.delete().where(passages.c.event.in_(batch)))
        connection.execute(unindexed.insert(), [{"event": event} for event in batch])
    return max(batch, default=None)


def _rows(event: int, text: str, speaker: str | None, *copied: Any) -> Iterator[dict[str, Any]]:
    common = dict(zip(_COPIED, copied, strict=True), event=event, speaker=speaker or "")
    for place, (start, stop) in enumerate(spans(text)):
        piece = text[start:stop]
        own = {"start": start, "stop": stop, "traits": traits(piece), "terms": f" {' '.join(terms(piece))} "}
        yield {"id": event << PLACE_BITS | place, **common, **own}
