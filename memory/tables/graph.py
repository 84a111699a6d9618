"""The graph. A row names the event that it came from, and an entity lasts as long as a mention of it does."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Table, Text

from memory.tables import Id, metadata
from memory.tables.log import events


def scope_columns() -> list[Column[Any]]:
    return [Column("audience", Text, nullable=False), Column("untrusted", Boolean, nullable=False)]


def source_columns() -> list[Column[Any]]:
    return [
        Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), nullable=False, index=True),
        Column("quote", Text, nullable=False),
        Column("time", Double, nullable=False),  # when it was said
        *scope_columns(),
    ]


# Each audience has its own entities, and so has its untrusted text. A topic is an entity of the kind "topic".
entities = Table(
    "entities",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False),
    Column("detail", Text, nullable=False),  # what tells it from a namesake, such as "sister"
    Column("kind", Text, nullable=False),
    *scope_columns(),
    sqlite_autoincrement=True,
)

mentions = Table(
    "mentions",
    metadata,
    Column("entity", ForeignKey(entities.c.id, ondelete="CASCADE"), nullable=False),
    *source_columns(),
    Index(None, "entity", "event", unique=True),
    Index(None, "time"),
)

# What each event called an entity, its own name included.
aliases = Table(
    "aliases",
    metadata,
    Column("key", Text, primary_key=True),  # the name's words in lower case, joined by spaces
    Column("entity", ForeignKey(entities.c.id, ondelete="CASCADE"), primary_key=True, index=True),
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), primary_key=True, index=True),
    Column("name", Text, nullable=False),
    Column("detail", Text, nullable=False),
)

# A fact with an `object` is a relationship. Which facts are superseded is worked out from `held` when they are read.
facts = Table(
    "facts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("subject", ForeignKey(entities.c.id, ondelete="CASCADE"), nullable=False),
    Column("relation", Text, nullable=False),
    Column("object", ForeignKey(entities.c.id, ondelete="CASCADE"), index=True),
    Column("value", Text, nullable=False),
    Column("sole", Boolean, nullable=False),  # the subject has one at a time, as with "lives in"
    Column("ended", Boolean, nullable=False),
    Column("since", Text, nullable=False),  # the date that the source gave, if any
    Column("held", Double, nullable=False),  # when it became true; with no such date, when it was said
    *source_columns(),
    Index(None, "subject", "relation"),
)

# How far each reader of the log has got.
bookmarks = Table(
    "bookmarks",
    metadata,
    Column("name", Text, primary_key=True),
    Column("position", Id, nullable=False),
)
