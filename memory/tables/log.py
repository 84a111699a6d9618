from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, LargeBinary, Table, Text

from memory.tables import Id, metadata

events = Table(
    "events",
    metadata,
    Column("thread", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("untrusted", Boolean, nullable=False),
    Column("speaker", Text),
    Column("source", Text, nullable=False),
    Column("time", Double, nullable=False),
    Column("turn", Id),
    Column("key", Text, unique=True),
    Column("data", JSON, nullable=False),
    Column("id", Id, primary_key=True),
    Index(None, "thread", "id"),
    sqlite_autoincrement=True,  # a forgotten event's id is never given out again
)

files = Table(
    "files",
    metadata,
    Column("id", Id, primary_key=True),
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("name", Text, nullable=False),
    Column("media_type", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
