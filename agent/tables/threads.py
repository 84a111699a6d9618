from sqlalchemy import JSON, Boolean, Column, ForeignKey, Integer, Table, Text

from memory.tables import Id, metadata
from memory.tables.log import events

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("channel", Text, nullable=False),
    Column("address", Text, nullable=False),
    Column("who", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("options", JSON, nullable=False),
    Column("epoch", Integer, nullable=False, default=0),  # raised to shut out a turn that was stopped or replaced
    Column("recoveries", Integer, nullable=False, default=0),  # restarts since the thread last made progress
    Column("window_start", Id, nullable=False, default=0),  # turns before this event are out of the prompt
)

# Inputs that have no answer yet. A row leaves in the commit that stores its answer.
pending = Table(
    "pending",
    metadata,
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), primary_key=True),
    Column("thread", Text, nullable=False, index=True),
    Column("urgent", Boolean, nullable=False),
)
