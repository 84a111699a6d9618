"""What the owner said a little earlier on another channel, which a new message may take for granted."""

from sqlalchemy import Connection, bindparam, select

from memory.events import OWNER, Kind
from memory.recall.candidates import PASSAGES, Passage
from memory.recall.query import Query, Scope
from memory.recall.traits import HOLLOW
from memory.tables.log import events
from memory.tables.search import passages

HOURS, MOST, LONGEST, LOOKED_AT = 12, 3, 300, 60
_NOT_SPOKEN = ("@import:", "@job:")  # threads whose messages nobody typed just then
_latest = passages.alias()
_ELSEWHERE = (
    PASSAGES.where(
        passages.c.id.in_(
            select(_latest.c.id)
            .where(_latest.c.time.between(bindparam("since"), bindparam("until")))
            .order_by(_latest.c.time.desc())
            .limit(LOOKED_AT)
        ),
        passages.c.source != select(events.c.source).where(events.c.id == bindparam("message")).scalar_subquery(),
        passages.c.kind == Kind.MESSAGE.value,
        passages.c.audience == OWNER,
        ~passages.c.untrusted,
        passages.c.stop <= LONGEST,
        passages.c.traits.bitwise_and(HOLLOW) == 0,
        *(~passages.c.thread.startswith(beginning) for beginning in _NOT_SPOKEN),
    )
    .order_by(passages.c.id.desc())
    .limit(MOST)
)


def said_elsewhere(connection: Connection, query: Query, scope: Scope) -> list[Passage]:
    """The newest known event is the message, and tells which channel this is."""
    if scope.audience != OWNER or not scope.known:
        return []
    values = {"since": query.now - HOURS * 3600, "until": query.now, "message": max(scope.known)}
    return [Passage._make(row) for row in connection.execute(_ELSEWHERE, values).all()]
