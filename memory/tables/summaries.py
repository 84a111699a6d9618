from sqlalchemy import Column, Double, ForeignKey, Index, Integer, Table, Text

from memory.tables import Id, metadata
from memory.tables.graph import entities, scope_columns

summaries = Table(
    "summaries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("key", Text, nullable=False),  # root, kind:person, entity:7, year:2024, month:2024-03 or preferences
    Column("parent", Text, nullable=False, index=True),
    Column("entity", ForeignKey(entities.c.id, ondelete="CASCADE"), index=True),
    Column("text", Text, nullable=False),
    Column("stale", Integer, nullable=False, index=True),  # changes beneath it since the text was written
    Column("written", Double),
    *scope_columns(),
    Index(None, "key", "audience", "untrusted", unique=True),
    sqlite_autoincrement=True,
)
