"""The two kinds of search, each within one read of the database."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import Connection, select

from memory.log import fetch
from memory.recall.bearing import Bearing, near_the_best
from memory.recall.candidates import (
    DEEP,
    MIDDLING,
    PASSAGES,
    QUICK,
    Candidates,
    Depth,
    Passage,
    gather,
    likely_speakers,
)
from memory.recall.engines import among_ids
from memory.recall.hits import Found, Hit
from memory.recall.links import updates
from memory.recall.query import Query, Scope
from memory.recall.ranker import rank
from memory.recall.selection import Ranked, cost, pack
from memory.recall.terms import terms
from memory.recall.today import said_elsewhere
from memory.recall.vectors import Vectors
from memory.tables.log import events
from memory.tables.search import passages

_EVENTS = select(events).where(among_ids(events.c.id))


class Search:
    def __init__(self, question: str, now: datetime, audience: str, untrusted: bool, known: Collection[int]) -> None:
        self.query, self._scope = Query.read(question, now), Scope(audience, untrusted, known)
        self._vectors: Vectors | None = None

    async def embed(self, text: str, vectors: Vectors, seconds: float) -> None:
        self.query.vector, self._vectors = await vectors.of(text, seconds), vectors

    def reword(self, connection: Connection) -> str:
        """The text to embed."""
        return self.query.as_asked_by(likely_speakers(connection, self.query, self._scope))

    def asked(self, connection: Connection, room: int, least: float) -> Found:
        """Generous: it leaves out small talk, and finds nothing only if nothing comes near."""
        candidates, bearing = self._gather(connection, DEEP, least)
        ranked = self._ranked(candidates, bearing) if candidates.passages and bearing.anything_near() else []
        chosen = self._pack(connection, [one for one in ranked if bearing.worth_listing(one.passage)], room)
        return Found(_hits(connection, chosen), len({passage.event for passage in candidates.withheld}))

    def unasked(self, connection: Connection, room: int, least: float) -> Found:
        """Picky and cheap. Only a question with leads but no plain answer is searched in depth."""
        known = self._scope.known
        candidates, bearing = self._gather(connection, QUICK, least)
        ranked = bearing.leading([passage for passage in candidates.passages if passage.event not in known])
        plain = any(bearing.has_the_wording(one.passage) for one in ranked)
        if ranked and not plain and "answer" in self.query.wants:
            ranked = self._deeper(connection, least) or ranked
        chosen = self._pack(connection, ranked, room, varied=True)
        today = [p for p in said_elsewhere(connection, self.query, self._scope) if p.event not in known]
        left = room - sum(map(cost, chosen))
        chosen += pack([Ranked(0, passage) for passage in today if passage not in chosen], left, varied=True)
        withheld = {passage.event for passage in candidates.withheld if bearing.shares_words(passage)}
        return Found(_hits(connection, chosen), len(withheld))

    def _pack(self, connection: Connection, ranked: list[Ranked], room: int, *, varied: bool = False) -> list[Passage]:
        """A fact that is no longer so brings what replaced it, which may share no word with the question."""
        chosen = pack(ranked, room, varied=varied)
        if not (quotes := updates(connection, {passage.event for passage in chosen}, self._scope)):
            return chosen
        newer = pack((Ranked(0, _quoted(connection, *update)) for update in quotes.items()), room)
        rest = [one for one in ranked if one.passage not in newer]
        return newer + pack(rest, room - sum(map(cost, newer)), varied=varied)

    def _deeper(self, connection: Connection, least: float) -> list[Ranked]:
        candidates, bearing = self._gather(connection, MIDDLING, least)
        return near_the_best([one for one in self._ranked(candidates, bearing) if bearing.not_alien(one.passage)])

    def _gather(self, connection: Connection, depth: Depth, least: float) -> tuple[Candidates, Bearing]:
        query, index, cosines = self.query, self._vectors.index if self._vectors else None, {}
        candidates = gather(connection, query, self._scope, depth, index)
        if index and query.vector:
            found = index.cosines(query.vector, [passage.vector for passage in candidates.passages])
            cosines = {passage.id: cosine for passage, cosine in zip(candidates.passages, found, strict=True)}
        return candidates, Bearing(query, candidates, cosines, least)

    def _ranked(self, candidates: Candidates, bearing: Bearing) -> list[Ranked]:
        scores = rank(self.query, candidates, self._vectors.meanings if self._vectors else None)
        scored = zip(scores, candidates.passages, strict=True)
        return [Ranked(score + bearing.bonus(p), p) for score, p in scored if p.event not in self._scope.known]


def _quoted(connection: Connection, event: int, quote: str) -> Passage:
    found = map(Passage._make, connection.execute(PASSAGES.where(passages.c.event == event)))
    wording = set(terms(quote))
    return max(found, key=lambda passage: len(wording.intersection(passage.terms.split())))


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
