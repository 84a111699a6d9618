"""Follows the graph from the names in a question to the events that speak of them."""

from collections import Counter
from collections.abc import Collection

from sqlalchemy import Connection, bindparam, select

from memory.graph.names import keys_in
from memory.graph.timeline import overtakes
from memory.recall.engines import among_ids
from memory.recall.query import Query, Scope, in_scope
from memory.recall.vocabulary import STOP_WORDS
from memory.tables.graph import aliases, entities, facts, mentions

LOOKED_AT, MOST_ENTITIES = 300, 4  # characters; entities
_NAMED = (
    select(entities.c.id)
    .join(aliases)
    .where(aliases.c.key.in_(bindparam("names", expanding=True)), in_scope(entities))
    .distinct()
    .limit(MOST_ENTITIES)
)
_MENTIONS = (
    select(mentions.c.event)
    .where(mentions.c.entity == bindparam("entity"), in_scope(mentions))
    .order_by(mentions.c.event.desc())
    .limit(bindparam("limit"))
)
MOST_UPDATES = 3
_later = facts.alias()
_UPDATES = (
    select(_later.c.event, _later.c.quote)
    .join_from(facts, _later, overtakes(_later, facts))
    .where(among_ids(facts.c.event), in_scope(_later))
    .order_by(_later.c.held.desc())
    .limit(MOST_UPDATES)
)


def updates(connection: Connection, events: Collection[int], scope: Scope) -> dict[int, str]:
    """The newest events that overtake a fact stated in these, each with its quote."""
    rows = connection.execute(_UPDATES, {**scope.parameters, "ids": list(events)}).all() if events else ()
    return {event: quote for event, quote in rows if event not in scope.known}


def linked_events(connection: Connection, query: Query, scope: Scope, limit: int) -> dict[int, float]:
    """Each with a strength: 1 for each entity that it is tied to, and less for one that is spoken of all the time."""
    names = [key for key in keys_in(query.text[:LOOKED_AT]) if key.rpartition(" ")[2] not in STOP_WORDS]
    strengths: Counter[int] = Counter()
    for entity in connection.scalars(_NAMED, {**scope.parameters, "names": names}).all():
        found = connection.scalars(_MENTIONS, {**scope.parameters, "entity": entity, "limit": limit}).all()
        strengths.update(dict.fromkeys(found, 2 if len(found) < limit else 1))
    return {event: strength / 2 for event, strength in strengths.most_common(limit)}
