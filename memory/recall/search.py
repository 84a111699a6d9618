"""The two kinds of search, each within one read of the database."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, bindparam, select

from memory.log import fetch
from memory.recall.candidates import DEEP, QUICK, Candidates, Nearest, Passage, gather, likely_speakers
from memory.recall.hits import Found, Hit
from memory.recall.query import Query, Scope
from memory.recall.selection import ALIKE, Bearing, Ranked, cost, leading, pack
from memory.recall.today import said_elsewhere
from memory.tables.log import events

Rank = Callable[[Query, Candidates], list[Ranked]]
_EVENTS = select(events).where(events.c.id.in_(bindparam("ids", expanding=True)))


class Search:
    def __init__(self, question: str, now: datetime, audience: str, untrusted: bool, known: Collection[int]) -> None:
        self.query, self._scope = Query.read(question, now), Scope(audience, untrusted, known)
        self.rank: Rank | None = None  # these two are given once they have loaded
        self.nearest: Nearest | None = None

    def reword(self, connection: Connection) -> str:
        """The text to embed."""
        return self.query.as_asked_by(likely_speakers(connection, self.query, self._scope))

    def asked(self, connection: Connection, room: int, least: float) -> Found:
        candidates = gather(connection, self.query, self._scope, DEEP, self.nearest)
        bearing = Bearing(self.query, candidates)
        chosen = pack(bearing.searched_for(self._ranked(candidates, bearing), least), room)
        return Found(_hits(connection, chosen), len({passage.event for passage in candidates.withheld}))

    def unasked(self, connection: Connection, room: int, least: float) -> Found:
        query, scope = self.query, self._scope
        candidates = gather(connection, query, scope, QUICK, self.nearest)
        bearing = Bearing(query, candidates)
        ranked = [one for one in self._ranked(candidates, bearing) if bearing.bears(one, least)]
        chosen = pack(leading(ranked), room, ALIKE)
        today = [p for p in said_elsewhere(connection, query, scope) if p.event not in scope.known and p not in chosen]
        chosen += pack([Ranked(0, passage) for passage in today], room - sum(map(cost, chosen)), ALIKE)
        withheld = {passage.event for passage in candidates.withheld if bearing.shares_words(passage)}
        return Found(_hits(connection, chosen), len(withheld))

    def _ranked(self, candidates: Candidates, bearing: Bearing) -> list[Ranked]:
        if self.rank and candidates.passages:
            ranked = self.rank(self.query, candidates)
        else:  # in the first moments after a start, no turn waits for the ranker
            ranked = [Ranked(8 * bearing.share(passage), passage) for passage in candidates.passages]
        return [one for one in ranked if one.passage.event not in self._scope.known]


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
