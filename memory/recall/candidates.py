"""Gathers the passages worth ranking: by words, meaning, date and graph links, each with its neighbours."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from sqlalchemy import Connection, bindparam, exists, func, select

from memory.recall.engines import among_ids
from memory.recall.fulltext import FullText
from memory.recall.links import linked_events
from memory.recall.query import Query, Scope, in_scope
from memory.recall.traits import BITS
from memory.recall.vocabulary import STOP_WORDS
from memory.tables.graph import aliases
from memory.tables.log import events
from memory.tables.search import PLACE_BITS, UNTRUSTED, passages


class VectorIndex(Protocol):
    def nearest(self, connection: Connection, vector: bytes, scope: Scope, limit: int) -> list[int]:
        """The passages in scope that lie closest."""

    def cosines(self, asked: bytes, vectors: Sequence[bytes | None]) -> list[float | None]: ...

    def follow(self, connection: Connection, gone: Collection[int]) -> bool:
        """Catches up with the database, a page at a time. Returns whether there is more."""


class Passage(NamedTuple):
    id: int
    event: int
    thread: str
    kind: str
    speaker: str
    time: float
    start: int
    stop: int
    traits: int
    terms: str
    vector: bytes | None
    before: int | None  # its neighbours in the thread
    after: int | None


@dataclass(frozen=True, slots=True)
class Depth:
    each: int  # candidates from each index
    widened: int  # how many of those bring their neighbours
    reach: int  # neighbours on each side
    effort: int  # matches that the text index may rank
    without: int = 0  # traits that rule a match out
    answers: bool = False  # a question brings the passage after it
    withheld: int = 0  # untrusted matches to count


DEEP = Depth(each=80, widened=30, reach=2, effort=3000, withheld=10)
MIDDLING = Depth(each=30, widened=12, reach=2, effort=1500)
GLANCE = Depth(each=12, widened=6, reach=1, effort=500)
QUICK = Depth(each=10, widened=4, reach=0, effort=400, without=BITS["empty"], answers=True, withheld=10)  # each turn


@dataclass(slots=True)
class Candidates:
    passages: list[Passage]
    counts: list[int]  # for each of the query's terms, how many passages hold it
    total: int
    matched: bool  # whether any was found by its words
    withheld: list[Passage] = field(default_factory=list)  # untrusted matches
    linked: Mapping[int, float] = field(default_factory=dict)  # see `linked_events`


_other = passages.alias()
_same_thread = _other.c.thread == passages.c.thread
PASSAGES = select(
    *passages.c[Passage._fields[:-2]],
    select(func.max(_other.c.id)).where(_same_thread, _other.c.id < passages.c.id).scalar_subquery(),
    select(func.min(_other.c.id)).where(_same_thread, _other.c.id > passages.c.id).scalar_subquery(),
)
_BY_ID = PASSAGES.where(among_ids(passages.c.id), in_scope(passages))
_DURING = (
    select(passages.c.id)
    .where(passages.c.time.between(bindparam("since"), bindparam("until")), in_scope(passages))
    .order_by(passages.c.time.desc())
    .limit(bindparam("limit"))
)
# Two of these let a search skip the queries that could find nothing.
_SURVEY = select(
    select(func.max(events.c.id)).scalar_subquery(), exists().where(UNTRUSTED), exists().select_from(aliases)
)


def likely_speakers(connection: Connection, query: Query, scope: Scope) -> set[str]:
    """Who speaks in the passages that a glance at the index finds, and next to them."""
    if not any(word[0].isupper() and word.lower() not in STOP_WORDS for word in query.text.split()):
        return set()
    return {passage.speaker for passage in gather(connection, query, scope, GLANCE, None).passages}


def gather(connection: Connection, query: Query, scope: Scope, depth: Depth, index: VectorIndex | None) -> Candidates:
    allowed = scope.parameters

    def read(ids: Iterable[int], **more: bool) -> dict[int, Passage]:
        rows = connection.execute(_BY_ID, {**allowed, **more, "ids": wanted}).all() if (wanted := list(ids)) else ()
        return {row[0]: Passage._make(row) for row in rows}

    total, any_untrusted, any_names = connection.execute(_SURVEY).one()
    text = FullText(connection, query, scope, depth.effort, depth.without)
    lists = [text.best(depth.each)]
    if index and query.vector:
        lists.append(index.nearest(connection, query.vector, scope, depth.each))
    linked = linked_events(connection, query, scope, depth.each) if any_names else {}
    lists.append([event << PLACE_BITS for event in linked])
    dated: list[int] = []
    for since, until in query.periods:
        room = {"since": since, "until": until, "limit": depth.each}
        if len(dated) < depth.each and (then := connection.scalars(_DURING, allowed | room).all()):
            dated += then
            if len(then) == depth.each:
                lists.append(text.best(depth.each // 2, during=(since, until)))
    found = read({*dated, *(passage for ids in lists for passage in ids)})
    edge = {passage for ids in lists for passage in ids[: depth.widened]}
    if depth.answers:
        asked = (found[at] for at in edge if at in found and found[at].traits & BITS["asks"])
        found |= read({question.after for question in asked if question.after} - found.keys())
    for _ in range(depth.reach):
        edge = {near for at in edge if at in found for near in (found[at].before, found[at].after) if near}
        found |= read(edge - found.keys())
    withheld = text.untrusted(depth.withheld) if depth.withheld and any_untrusted and not scope.untrusted else []
    return Candidates(
        sorted(found.values()),
        text.counts,
        max([total or 0, *text.counts]),
        bool(lists[0]),
        list(read(withheld, untrusted=True).values()),
        linked,
    )
