"""Forgetting, as far as it concerns the graph, the summaries, the learnings and core memory."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, select, tuple_

from memory.batches import batches
from memory.graph import find_entities
from memory.graph.names import ME, Scope
from memory.summaries import PREFERENCES, emptied, entity_key, period_branch
from memory.tables.blocks import block_lines, block_versions
from memory.tables.graph import aliases, entities, facts, mentions
from memory.tables.learnings import learnings
from memory.tables.summaries import summaries

CHANGED = "core-memory"  # the topic to publish on, once blocks or learnings have changed or been forgotten
MOST_NAMESAKES = 500
_COUNTED = (mentions, facts, learnings, block_lines, summaries, entities)
_WORDED = {
    mentions: ("quote",),
    aliases: ("name", "detail"),
    facts: ("quote", "relation", "value", "since"),
    learnings: ("quote", "text", "topic"),
    block_lines: ("text",),
}


def events_about(connection: Connection, name: str) -> set[int]:
    """The events that mention someone under any of their names. "Priya (sister)" picks one of two."""
    ids = [entity.id for entity in find_entities(connection, name, limit=MOST_NAMESAKES)]
    return set(connection.scalars(select(mentions.c.event).where(mentions.c.entity.in_(ids))))


def other_names(connection: Connection, name: str) -> set[str]:
    """What someone is called that nobody else is."""
    ids = [entity.id for entity in find_entities(connection, name, limit=MOST_NAMESAKES)]
    taken = select(aliases.c.key).where(aliases.c.entity.not_in(ids))
    theirs = select(aliases.c.name).where(aliases.c.entity.in_(ids), aliases.c.key != ME, aliases.c.key.not_in(taken))
    return set(connection.scalars(theirs))


def purge(connection: Connection, pattern: re.Pattern[str] | None, event_ids: Collection[int]) -> dict[str, int]:
    """Removes what came from the events or matches the pattern; with neither, everything. Counts by table.

    Call it before the events are deleted, in the same transaction, and publish `CHANGED` after the commit.
    """
    if pattern is None and not event_ids:
        counts = {table.name: connection.execute(table.delete()).rowcount for table in _COUNTED}
        connection.execute(block_versions.delete())
        return counts

    counts, touched, nodes = {}, set(), set()
    for table in _WORDED:
        gone = [
            row
            for where in _doomed(connection, table, pattern, event_ids)
            for row in connection.execute(table.delete().where(where).returning(table)).mappings()
        ]
        counts[table.name] = len(gone)
        for row in gone:
            named = {row[column] for column in ("entity", "subject", "object") if row.get(column)}
            touched |= named
            if "quote" in row:
                above = [*map(entity_key, named), period_branch(row["time"])[0]] if named else [PREFERENCES]
                nodes |= {(Scope(row["audience"], row["untrusted"]), key) for key in above}
    counts["summaries"] = _blank(connection, nodes, pattern)
    counts["entities"] = sum(_mend(connection, entity) for entity in touched)
    return {table.name: counts[table.name] for table in _COUNTED}


def sweep(connection: Connection) -> int:
    """Removes the entities whose every source was deleted without `purge`."""
    mentioned = select(mentions.c.event).where(mentions.c.entity == entities.c.id)
    return connection.execute(entities.delete().where(~mentioned.exists())).rowcount


def _doomed(
    connection: Connection, table: Table, pattern: re.Pattern[str] | None, event_ids: Collection[int]
) -> Iterator[ColumnElement[bool]]:
    yield from (table.c.event.in_(batch) for batch in batches(event_ids))
    if pattern:
        keys: list[Column[Any]] = list(table.primary_key) or [table.c.entity, table.c.event]
        rows = connection.execute(select(*keys, *(table.c[name] for name in _WORDED[table])))
        matching = [tuple(row[: len(keys)]) for row in rows if any(map(pattern.search, row[len(keys) :]))]
        yield from (tuple_(*keys).in_(batch) for batch in batches(matching))


def _mend(connection: Connection, entity: int) -> bool:
    """Names an entity by what is left of its sources, or removes it if nothing is. Returns whether it is gone."""
    names = connection.execute(
        select(aliases.c.name, aliases.c.detail).where(aliases.c.entity == entity).distinct()
    ).all()
    this = entities.c.id == entity
    if (
        not names
        or not connection.execute(select(mentions.c.event).where(mentions.c.entity == entity).limit(1)).first()
    ):
        return bool(connection.execute(entities.delete().where(this)).rowcount)
    name = max((row.name for row in names), key=lambda name: (name != ME, len(name)))
    connection.execute(entities.update().where(this).values(name=name, detail=max(row.detail for row in names)))
    return False


def _blank(connection: Connection, nodes: set[tuple[Scope, str]], pattern: re.Pattern[str] | None) -> int:
    """Empties the nodes, those that match, and all above them. Each is written again when it is next due or wanted."""
    if pattern:
        written = connection.execute(select(summaries).where(summaries.c.text != ""))
        nodes |= {(Scope(row.audience, row.untrusted), row.key) for row in written if pattern.search(row.text)}
    doomed = {}
    while nodes:
        scope, key = nodes.pop()
        row = connection.execute(select(summaries).where(summaries.c.key == key, scope.holds(summaries))).first()
        if row and row.id not in doomed:
            doomed[row.id] = bool(row.text)
            nodes.add((scope, row.parent))
    for batch in batches(doomed):
        connection.execute(summaries.update().where(summaries.c.id.in_(batch)).values(emptied()))
    return sum(doomed.values())
