from sqlalchemy import JSON, Column, Double, ForeignKey, Index, Integer, Table, Text

from memory.tables import Id, metadata
from memory.tables.log import events

outbox = Table(
    "outbox",
    metadata,
    Column("id", Id, primary_key=True),
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("position", Integer, nullable=False, default=0),
    Column("channel", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("piece", JSON(none_as_null=True)),  # null until the channel has split the message, and again once it is sent
    Column("state", Text, nullable=False),
    Column("due", Double, nullable=False),
    Column("expires", Double),
    Column("first_tried", Double),
    Column("attempts", Integer, nullable=False, default=0),
    Column("error", Text),
    Index(None, "state", "channel", "address"),
    sqlite_autoincrement=True,
)
