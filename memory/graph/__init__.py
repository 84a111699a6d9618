"""Questions to the graph. Each takes the reader's scope, which filters rows in the query."""

import asyncio
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, or_, select

from memory.database import Database
from memory.discovery import load
from memory.graph import timeline
from memory.graph.names import Scope, key_of, label_of, split_label
from memory.tables.graph import aliases, entities, facts, mentions
from memory.tombstones import unaccented

MOST_MATCHES = 5
MOST_PATHS = 3
MOST_EDGES = 2000
WIDEST_STEP = 10_000


@dataclass(frozen=True, slots=True)
class Entity:
    id: int
    label: str
    kind: str
    untrusted: bool
    mentions: int


@dataclass(frozen=True, slots=True)
class Fact:
    subject: int
    object: int | None
    text: str
    relation: str
    current: bool
    since: str
    time: float
    quote: str
    event: int
    untrusted: bool


@dataclass(frozen=True, slots=True)
class Picture:
    entities: list[Entity]
    relationships: list[Fact]


def named(name: str, *, loosely: bool = False) -> Select[Any]:
    """The ids of the entities that go by a name, or loosely by one that has it among its words."""
    key = key_of(name)
    match = (" " + aliases.c.key + " ").contains(f" {key} ", autoescape=True) if loosely else aliases.c.key == key
    return select(aliases.c.entity).where(match)


def read_entities(connection: Connection, *where: ColumnElement[bool], limit: int) -> list[Entity]:
    """The most mentioned first."""
    count = select(func.count()).where(mentions.c.entity == entities.c.id).scalar_subquery().label("mentioned")
    rows = connection.execute(select(entities, count).where(*where).order_by(count.desc(), entities.c.id).limit(limit))
    return [Entity(r.id, label_of(r.name, r.detail), r.kind, r.untrusted, r.mentioned) for r in rows if r.mentioned]


def find_entities(connection: Connection, label: str, *where: ColumnElement[bool], limit: int) -> list[Entity]:
    """By name or alias, and failing that without accents. "Priya (sister)" picks one of two namesakes."""
    name, detail = split_label(label)

    def ways() -> Iterator[Select[Any]]:
        yield from (named(label), named(name), named(name, loosely=True))
        keys, bare = connection.scalars(select(aliases.c.key).distinct()), f" {unaccented(key_of(name))} "
        yield select(aliases.c.entity).where(aliases.c.key.in_([key for key in keys if bare in f" {unaccented(key)} "]))

    for ids in ways():
        if found := read_entities(connection, entities.c.id.in_(ids), *where, limit=limit):
            return [entity for entity in found if key_of(detail) in key_of(entity.label)]
    return []


def read_facts(connection: Connection, *where: ColumnElement[bool], limit: int) -> list[Fact]:
    """Current ones first, then the newest. Of several rows about one fact, such as its end, the latest is shown."""
    target, past = entities.alias(), timeline.is_past(time.time()).label("past")
    names = (entities.c.name, entities.c.detail, target.c.name.label("target"), target.c.detail.label("which"))
    joined = facts.join(entities, entities.c.id == facts.c.subject).outerjoin(target, target.c.id == facts.c.object)
    query = select(facts, past, timeline.began().label("began"), *names).select_from(joined)
    query = query.where(*where, timeline.is_latest()).order_by(past, facts.c.held.desc(), facts.c.id)
    found = []
    for r in connection.execute(query.limit(limit)):
        text = f"{label_of(r.name, r.detail)} {r.relation} {label_of(r.target, r.which) if r.object else r.value}"
        found.append(
            Fact(r.subject, r.object, text, r.relation, not r.past, r.began, r.time, r.quote, r.event, r.untrusted)
        )
    return found


def involving(entity: int) -> ColumnElement[bool]:
    return or_(facts.c.subject == entity, facts.c.object == entity)


class Graph:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def find(self, label: str, scope: Scope) -> list[Entity]:
        return await self._database.read(lambda c: find_entities(c, label, scope.sees(entities), limit=MOST_MATCHES))

    async def top(self, scope: Scope, limit: int, kind: str = "") -> list[Entity]:
        where = [scope.sees(entities), *([entities.c.kind == kind] if kind else [])]
        return await self._database.read(lambda connection: read_entities(connection, *where, limit=limit))

    async def facts(self, entity: int, scope: Scope, limit: int = 30) -> list[Fact]:
        return await self._database.read(lambda c: read_facts(c, involving(entity), scope.sees(facts), limit=limit))

    async def aliases(self, entity: int) -> list[str]:
        query = select(aliases.c.name).where(aliases.c.entity == entity).distinct().order_by(aliases.c.name)
        return [name for (name,) in await self._database.rows(query.limit(20))]

    async def quotes(self, entity: int, scope: Scope, limit: int = 5) -> list[tuple[float, str]]:
        """The newest mentions."""
        query = select(mentions.c.time, mentions.c.quote).where(mentions.c.entity == entity, scope.sees(mentions))
        return [
            (row[0], row[1]) for row in await self._database.rows(query.order_by(mentions.c.time.desc()).limit(limit))
        ]

    async def paths(self, starts: Collection[int], ends: Collection[int], scope: Scope) -> list[list[Fact]]:
        """The shortest chains of relationships, past ones included."""
        network = await load("memory.graph.network")
        edges = await self._database.read(partial(_edges_between, set(starts), set(ends), scope))
        chains = []
        for path in await asyncio.to_thread(network.paths, edges, starts, ends, MOST_PATHS):
            among = await self._among(path, scope)
            chains.append([f for pair in pairwise(path) for f in among if {f.subject, f.object} == set(pair)])
        return chains

    async def neighbourhood(self, entity: int, scope: Scope, depth: int = 2, limit: int = 100) -> Picture:
        network = await load("memory.graph.network")
        edges = await self._database.read(partial(_edges_around, entity, depth, limit, scope))
        near = await asyncio.to_thread(network.around, edges, entity, depth, limit)
        where = (entities.c.id.in_(near), scope.sees(entities))
        found = await self._database.read(lambda connection: read_entities(connection, *where, limit=limit))
        return Picture(found, await self._among(near, scope))

    async def picture(self, scope: Scope, limit: int = 100) -> Picture:
        """The most mentioned entities, and the relationships among them."""
        found = await self.top(scope, limit)
        return Picture(found, await self._among([entity.id for entity in found], scope))

    async def _among(self, ids: Collection[int], scope: Scope) -> list[Fact]:
        where = (facts.c.subject.in_(ids), facts.c.object.in_(ids), scope.sees(facts))
        return await self._database.read(lambda connection: read_facts(connection, *where, limit=MOST_EDGES))


def _edges_at(connection: Connection, nodes: set[int], scope: Scope) -> set[tuple[int, int]]:
    ids = sorted(nodes)[:WIDEST_STEP]
    query = select(facts.c.subject, facts.c.object).where(facts.c.object.is_not(None), scope.sees(facts))
    rows = connection.execute(query.where(or_(facts.c.subject.in_(ids), facts.c.object.in_(ids))))
    return {(one, other) for one, other in rows}


def _edges_between(starts: set[int], ends: set[int], scope: Scope, connection: Connection) -> set[tuple[int, int]]:
    """Spreads from both sides until they meet, so that little of a large graph is read."""
    seen, rims, edges = [set(starts), set(ends)], [starts, ends], set()
    while all(rims) and seen[0].isdisjoint(seen[1]):
        side = int(len(rims[1]) < len(rims[0]))
        edges |= (step := _edges_at(connection, rims[side], scope))
        rims[side] = set(chain(*step)) - seen[side]
        seen[side] |= rims[side]
    return edges


def _edges_around(centre: int, depth: int, enough: int, scope: Scope, connection: Connection) -> set[tuple[int, int]]:
    nodes, edges = {centre}, set[tuple[int, int]]()
    for _ in range(depth):
        if len(nodes) < enough:
            nodes.update(*(edges := _edges_at(connection, nodes, scope)))
    return edges
