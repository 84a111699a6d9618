"""Follows the graph from the names in a question to the events that speak of them."""

import re
from collections import Counter

from sqlalchemy import Connection, bindparam, select

from memory.recall.query import Query, Scope, in_scope
from memory.recall.vocabulary import STOP_WORDS
from memory.tables.graph import aliases, entities, mentions

LONGEST_NAME, MOST_WORDS, MOST_ENTITIES = 3, 40, 4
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


def linked_events(connection: Connection, query: Query, scope: Scope, limit: int) -> dict[int, float]:
    """Each with a strength: 1 for each entity that it is tied to, and less for one that is spoken of all the time."""
    words = re.findall(r"[^\W_]+", query.text.casefold())[:MOST_WORDS]
    runs = (words[at : at + length] for at in range(len(words)) for length in range(1, LONGEST_NAME + 1))
    names = {" ".join(run) for run in runs if run[-1] not in STOP_WORDS}
    strengths: Counter[int] = Counter()
    for entity in connection.scalars(_NAMED, {**scope.parameters, "names": list(names)}).all():
        found = connection.scalars(_MENTIONS, {**scope.parameters, "entity": entity, "limit": limit}).all()
        strengths.update(dict.fromkeys(found, 2 if len(found) < limit else 1))
    return {event: strength / 2 for event, strength in strengths.most_common(limit)}
