from sqlalchemy import Boolean, Column, ForeignKey, Table

from memory.tables import Id, metadata
from memory.tables.log import events

# The words of a note or a remembered fact are an event; these rows say which ones are current.
notes = Table(
    "notes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), nullable=False, unique=True),
    Column("done", Boolean, nullable=False),
    sqlite_autoincrement=True,
)

remembered = Table(
    "remembered",
    metadata,
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), primary_key=True),
)
