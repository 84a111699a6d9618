"""Which events extraction reads, and in what batches."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, and_, func, or_, select

from memory import bookmarks
from memory.events import OWNER, Event, Kind
from memory.graph.names import Scope, stems
from memory.log import fetch
from memory.tables.log import events

BATCH_CHARS = 6000
EVENT_CHARS = 24_000  # what is read of one event
PAGE_IDS = 20_000
PAGE_EVENTS = 100
APPROVED = "approved"  # the bookmark up to which the owner has agreed to pay for imports


class Stream(StrEnum):
    """Each has a bookmark of its name."""

    LIVE = "live"
    IMPORTED = "imported"
    LINKS = "links"


@dataclass(frozen=True, slots=True)
class Passage:
    event: Event
    text: str


@dataclass(frozen=True, slots=True)
class Backlog:
    events: int
    chars: int


def last_of(connection: Connection, stream: Stream) -> int:
    return bookmarks.position(connection, APPROVED) if stream is Stream.IMPORTED else bookmarks.newest_event(connection)


def page(connection: Connection, stream: Stream) -> tuple[list[Event], int, int]:
    """The next events, about one batch of them, with where the bookmark is and where it is to go."""
    start = bookmarks.position(connection, stream)
    end = max(start, min(start + PAGE_IDS, last_of(connection, stream)))
    query = select(events).where(_belongs(stream), events.c.id > start, events.c.id <= end).order_by(events.c.id)
    found = fetch(connection, query.limit(PAGE_EVENTS))
    taken: list[Event] = []
    size = 0
    for event in found:
        if stream is Stream.LINKS or not _trivial(event):
            size += min(len(event.text), 250 if stream is Stream.LINKS else EVENT_CHARS)
            if taken and size > BATCH_CHARS:
                return taken, start, event.id - 1
            taken.append(event)
    return taken, start, found[-1].id if len(found) == PAGE_EVENTS else end


def batches(taken: Sequence[Event]) -> Iterator[list[Passage]]:
    """One for each scope. Only an event that came alone can be longer than a batch, and it is cut up."""
    for scope in dict.fromkeys(map(Scope.of, taken)):
        ours = [event for event in taken if Scope.of(event) == scope]
        for at in range(0, min(max(len(event.text) for event in ours), EVENT_CHARS), BATCH_CHARS):
            yield [Passage(event, event.text[at : at + BATCH_CHARS]) for event in ours]


def backlog(connection: Connection, stream: Stream, after: int, until: int | None, most: int | None) -> Backlog:
    """It stops counting at `most` events."""
    size = func.length(func.substr(events.c.text, 1, EVENT_CHARS)).label("size")
    query = select(size).where(_belongs(stream), events.c.id > after).limit(most)
    if stream is Stream.IMPORTED:  # a range that holds their threads in any collation, so that an index finds them
        query = query.where(events.c.thread.between("@import", "@importz"))
    waiting = (query if until is None else query.where(events.c.id <= until)).subquery()
    count, chars = connection.execute(select(func.count(), func.sum(waiting.c.size))).one()
    return Backlog(count, chars or 0)


def _belongs(stream: Stream) -> ColumnElement[bool]:
    data, kind = events.c.data, events.c.kind
    wanted = data["extract"].as_boolean().is_not(False)
    if stream is Stream.LINKS:
        return and_(wanted, data["links"].as_string().is_not(None))
    imported = data["import"].as_string().is_not(None)
    # A job's task and a command's hand-over are stored as messages, but they are not a person's words.
    spoken = and_(
        kind == Kind.MESSAGE,
        events.c.audience == OWNER,
        events.c.source != "background",
        data["for"].as_string().is_(None),
    )
    source = or_(spoken, kind.in_((Kind.FACT, Kind.NOTE, Kind.DOCUMENT)))
    return and_(source, wanted, imported if stream is Stream.IMPORTED else ~imported)


def _trivial(event: Event) -> bool:
    """Greetings, thanks and short questions, which state nothing."""
    text = event.text.strip()
    if event.kind == Kind.MESSAGE and len(text) < 80 and re.fullmatch(r"[^.!,;\n\u3002]*[?\uff1f]", text):
        return True
    return len(text) < 200 and len(stems(text)) < 2
