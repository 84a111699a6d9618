"""The summary tree: entities and topics under their kinds, months under their years, and one root."""

import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, case, select

from memory.database import Database
from memory.graph import involving, read_facts
from memory.graph.names import Scope, label_of
from memory.tables.graph import entities, mentions
from memory.tables.learnings import learnings
from memory.tables.summaries import summaries

Write = Callable[[str, str], Awaitable[str]]  # a model call: the name of a prompt and a text give an answer

ROOT, PREFERENCES = "root", "preferences"
SUMMARY_CHARS = 800
MATERIAL_CHARS = 5000
MOST_CHILDREN = 20
# How many times more change a node needs than a leaf, before it is written again.
_PATIENCE = case(
    (summaries.c.key == ROOT, 10), (summaries.c.key == PREFERENCES, 1), (summaries.c.parent == ROOT, 4), else_=1
)


@dataclass(frozen=True, slots=True)
class Node:
    id: int
    key: str
    title: str
    text: str
    stale: int
    written: float | None
    entity: int | None
    scope: Scope


def entity_key(entity: int) -> str:
    return f"entity:{entity}"


def entity_branch(entity: int, kind: str) -> list[str]:
    """Keys from the leaf up."""
    return [entity_key(entity), f"kind:{kind}", ROOT]


def period_branch(when: float) -> list[str]:
    day = _day(when)
    return [f"month:{day[:7]}", f"year:{day[:4]}", ROOT]


def touch(connection: Connection, scope: Scope, branches: Iterable[list[str]], by: int = 1) -> None:
    """Counts one change against every node of the branches, and makes those that are new."""
    parents = {key: parent for branch in branches for key, parent in zip(branch, [*branch[1:], ""], strict=True)}
    for key, parent in parents.items():
        node = summaries.update().where(summaries.c.key == key, scope.holds(summaries))
        if not connection.execute(node.values(stale=summaries.c.stale + by, parent=parent)).rowcount:
            entity = int(key.partition(":")[2]) if key.startswith("entity:") else None
            row = {"key": key, "parent": parent, "entity": entity, "text": "", "stale": by}
            connection.execute(summaries.insert(), {**row, "audience": scope.audience, "untrusted": scope.untrusted})


def emptied() -> dict[str, Any]:
    """The values for a node whose text must go. The count moves, so that a text being written now is dropped too."""
    return {"text": "", "written": None, "stale": summaries.c.stale + 1}


class Summaries:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def node(self, key: str, scope: Scope) -> Node | None:
        found = await self._database.read(lambda c: _nodes(c, summaries.c.key == key, scope.holds(summaries), limit=1))
        return found[0] if found else None

    async def of_entity(self, entity: int) -> Node | None:
        """An entity that only links have named gets its node when it is first asked about."""

        def ensure(connection: Connection) -> Node | None:
            if row := connection.execute(select(entities).where(entities.c.id == entity)).first():
                touch(connection, Scope(row.audience, row.untrusted), [entity_branch(entity, row.kind)], by=0)
            return next(iter(_nodes(connection, summaries.c.entity == entity, limit=1)), None)

        return await self._database.write(ensure)

    async def children(self, key: str, scope: Scope, limit: int = 100) -> list[Node]:
        return await self._database.read(
            lambda c: _nodes(c, summaries.c.parent == key, scope.holds(summaries), limit=limit)
        )

    async def due(self, changes: int, limit: int) -> list[Node]:
        """Clean nodes that have seen enough change, leaves first. Untrusted ones are written only when asked for."""
        query = _select().where(summaries.c.stale >= changes * _PATIENCE, ~summaries.c.untrusted)
        rows = await self._database.rows(query.order_by(_PATIENCE, summaries.c.stale.desc()).limit(limit))
        return [_node(row) for row in rows]

    async def refresh(self, node: Node, write: Write) -> str:
        material = await self._database.read(lambda connection: _material(connection, node, MATERIAL_CHARS))
        earlier = f"\n\nThe earlier summary:\n{node.text}" if node.text else ""
        answer = await write("memory_summary", f"Subject: {node.title}\n\n{material}{earlier}") if material else ""
        text = answer.strip()[:SUMMARY_CHARS] or (node.text if material else "")
        # If anything beneath it was forgotten meanwhile, its count has moved, and the answer is dropped.
        unchanged = summaries.update().where(summaries.c.id == node.id, summaries.c.stale == node.stale)
        return text if await self._database.execute(unchanged.values(text=text, stale=0, written=time.time())) else ""


def _select() -> Any:
    return select(summaries, entities.c.name, entities.c.detail).outerjoin(entities)


def _node(row: Row[Any]) -> Node:
    title = label_of(row.name, row.detail) if row.entity else row.key.partition(":")[2] or row.key
    title = "everything" if row.key == ROOT else title
    return Node(
        row.id, row.key, title, row.text, row.stale, row.written, row.entity, Scope(row.audience, row.untrusted)
    )


def _nodes(connection: Connection, *where: ColumnElement[bool], limit: int) -> list[Node]:
    order = (summaries.c.text == "", summaries.c.stale.desc(), summaries.c.key.desc())
    return [_node(row) for row in connection.execute(_select().where(*where).order_by(*order).limit(limit))]


def _material(connection: Connection, node: Node, room: int) -> str:
    scope, (level, _, name) = node.scope, node.key.partition(":")
    quotes = select(mentions.c.time, mentions.c.quote).distinct().order_by(mentions.c.time.desc()).limit(room // 60 + 1)
    lines: list[str] = []
    if node.entity:
        for fact in read_facts(connection, involving(node.entity), limit=room // 120 + 1):
            lines.append(f"{_day(fact.time)}: {fact.text}{'' if fact.current else ' (no longer so)'}")
        said = quotes.where(mentions.c.entity == node.entity)
    elif level == "month":
        start = datetime.fromisoformat(f"{name}-01").replace(tzinfo=UTC)
        end = (start + timedelta(days=31)).replace(day=1)
        said = quotes.where(
            scope.holds(mentions), mentions.c.time >= start.timestamp(), mentions.c.time < end.timestamp()
        )
    elif level == PREFERENCES:
        said = select(learnings.c.time, learnings.c.text).where(scope.holds(learnings), ~learnings.c.solution)
        said = said.order_by(learnings.c.time.desc()).limit(100)
    else:
        children = _nodes(
            connection,
            summaries.c.parent == node.key,
            scope.holds(summaries),
            limit=min(MOST_CHILDREN, room // 200 + 1),
        )
        share = room // (len(children) or 1)
        parts = [(child.title, child.text[:share] or _material(connection, child, share)) for child in children]
        return "\n".join(f"{title}: {text}" for title, text in parts if text)[:room]
    lines += [f'{_day(when)}: "{quote}"' for when, quote in connection.execute(said)]
    return "\n".join(lines)[:room]


def _day(when: float) -> str:
    return datetime.fromtimestamp(when, UTC).date().isoformat()
