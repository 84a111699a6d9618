"""Adds what one event says to the graph. Saying it again adds nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, select

from memory.events import Event
from memory.graph.names import ME, SOLE_RELATIONS, TOPIC, key_of, period_of, source_row
from memory.tables.graph import aliases, entities, facts, mentions

DAY = 86400
_VAGUE = ("note", "other")
_CALLED = (
    select(entities)
    .where(entities.c.id.in_(select(aliases.c.entity).where(aliases.c.key == bindparam("key"))))
    .where(entities.c.audience == bindparam("audience"), entities.c.untrusted == bindparam("untrusted"))
    .order_by(entities.c.id)
)
_MENTION = select(mentions.c.event).where(mentions.c.entity == bindparam("id"), mentions.c.event == bindparam("at"))
_ALIASES = select(aliases.c.key).where(
    aliases.c.key == bindparam("key"), aliases.c.entity == bindparam("id"), aliases.c.event == bindparam("at")
)
_STATED = select(facts).where(facts.c.subject == bindparam("id"), facts.c.relation == bindparam("relation"))
_INSERT = {table: table.insert() for table in (aliases, facts, mentions)}
_NEW_ENTITY = entities.insert().returning(entities.c.id)


@dataclass(frozen=True, slots=True)
class Name:
    name: str
    detail: str = ""
    kind: str = "other"
    aliases: Sequence[str] = ()


class Writer:
    def __init__(self, connection: Connection, event: Event) -> None:
        self._connection, self._event = connection, event
        self._scope = {"audience": event.audience, "untrusted": event.untrusted}
        self.newly_mentioned: list[int] = []

    def called(self, name: str, *, topic: bool = False) -> list[Row[Any]]:
        found = self._connection.execute(_CALLED, {"key": key_of(name), **self._scope})
        return [row for row in found if (row.kind == TOPIC) == topic]

    def aliases_of(self, entity: int) -> list[str]:
        query = select(aliases.c.name).where(aliases.c.entity == entity, aliases.c.key != ME).distinct()
        return list(self._connection.scalars(query))

    def mention(self, name: Name, quote: str) -> int:
        execute, event = self._connection.execute, self._event
        if known := self._resolve(name):
            entity: int = known.id
            better = {"name": name.name} if len(name.name) > len(known.name) else {}
            better |= {"detail": name.detail} if name.detail and not known.detail else {}
            better |= {"kind": name.kind} if known.kind in _VAGUE and name.kind not in _VAGUE else {}
            if better:
                execute(entities.update().where(entities.c.id == entity).values(better))
        else:
            row = {"name": name.name, "detail": name.detail, "kind": name.kind, **self._scope}
            entity = execute(_NEW_ENTITY, row).scalar_one()
        if not execute(_MENTION, {"id": entity, "at": event.id}).first():
            execute(_INSERT[mentions], {"entity": entity, **source_row(event, quote)})
            self.newly_mentioned.append(entity)
        for alias in (name.name, *name.aliases):
            if not execute(_ALIASES, {"key": (key := key_of(alias)), "id": entity, "at": event.id}).first():
                execute(
                    _INSERT[aliases],
                    {"key": key, "entity": entity, "event": event.id, "name": alias, "detail": name.detail},
                )
        return entity

    def state(self, subject: int, relation: str, value: str, target: int | None, quote: str, **traits: Any) -> None:
        """A fact keeps the newest event that said it, so the order in which events are read makes no difference."""
        row = {"sole": False, "ended": False, "since": "", **traits, **source_row(self._event, quote)}
        row["sole"] = row["sole"] or relation in SOLE_RELATIONS
        # The date beside an ending is as often that of the beginning.
        row["held"] = _held("" if row["ended"] else str(row["since"]), self._event.time)
        for same in self._connection.execute(_STATED, {"id": subject, "relation": relation}).all():
            alike = key_of(same.value) == key_of(value)
            value = same.value if alike else value  # one spelling, so that a query can pair a fact with its end
            # An end has a row of its own, and so has a date: each is forgotten with its own source.
            repeated = (same.ended, same.since) == (row["ended"], row["since"])
            if repeated and (same.object == target if same.object and target else alike):
                if (same.time, same.event) < (self._event.time, self._event.id):
                    row |= {"value": value, "object": target}
                    self._connection.execute(facts.update().where(facts.c.id == same.id).values(row))
                return
        new = {"subject": subject, "relation": relation, "object": target, "value": value, **row}
        self._connection.execute(_INSERT[facts], new)

    def _resolve(self, name: Name) -> Row[Any] | None:
        """In doubt it finds none: a second entity does less harm than one person's facts filed under another."""
        if ME in name.aliases and (owner := self.called(ME)):
            return owner[0]
        found = self.called(name.name, topic=name.kind == TOPIC)
        if not found and name.kind != TOPIC:  # "Priya Shah" may be the "Priya" of earlier
            found = [row for alias in name.aliases for row in self.called(alias) if key_of(row.name) == key_of(alias)]
        if name.detail:
            words = set(key_of(name.detail).split())
            nested = [row for row in found if row.detail and _nested(words, set(key_of(row.detail).split()))]
            found = nested or [row for row in found if not row.detail or "person" not in (row.kind, name.kind)]
        if len(found) > 1:
            found = [row for row in found if not row.detail and key_of(row.name) == key_of(name.name)][:1]
        return found[0] if found else None


def _held(since: str, said: float) -> float:
    """The latest moment that a date such as "2024" allows: a move of that year follows what was said in its spring."""
    if not (period := period_of(since)):
        return said
    start, end = period
    return start if start > said + DAY else min(end, said)


def _nested(one: set[str], other: set[str]) -> bool:
    return one <= other or other <= one
