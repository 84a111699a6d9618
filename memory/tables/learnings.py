from sqlalchemy import Boolean, Column, Table, Text

from memory.tables import Id, metadata
from memory.tables.graph import source_columns

learnings = Table(
    "learnings",
    metadata,
    Column("id", Id, primary_key=True),
    Column("text", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("topic", Text, nullable=False),
    Column("solution", Boolean, nullable=False),  # a solved problem, which `topic` states; else a correction
    *source_columns(),
    sqlite_autoincrement=True,
)
