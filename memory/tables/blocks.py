"""Core memory. Each version of a block holds its own lines, so forgetting an event takes its line out of all."""

from sqlalchemy import Column, Double, ForeignKey, Table, Text

from memory.tables import Id, metadata
from memory.tables.log import events

block_versions = Table(
    "block_versions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("label", Text, nullable=False, index=True),
    Column("author", Text, nullable=False),
    Column("time", Double, nullable=False),
    sqlite_autoincrement=True,
)

block_lines = Table(
    "block_lines",
    metadata,
    Column("id", Id, primary_key=True),
    Column("version", ForeignKey(block_versions.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("author", Text, nullable=False),
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), index=True),
)
