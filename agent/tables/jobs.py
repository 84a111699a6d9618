from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, Table, Text, UniqueConstraint

from memory.tables import Id, metadata
from memory.tables.log import events

# A job's words and a run's outcome are events, so that forgetting reaches them.
jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, unique=True),
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("declared", Text, nullable=False),  # a digest of the job as its maker last gave it
    Column("source", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("destination", Text, nullable=False),
    Column("priority", Integer, nullable=False),
    Column("uses_model", Boolean, nullable=False),
    Column("trigger", JSON, nullable=False),
    Column("state", Text, nullable=False),
    Column("approved", Boolean, nullable=False),  # its grants are
    Column("next_run", Double, index=True),
    Column("created", Double, nullable=False),
    Column("failures", Integer, nullable=False, default=0),  # runs in a row
    Column("alarm", Boolean, nullable=False, default=False),  # a watcher's condition holds, and has been reported
    Column("seen", ForeignKey(events.c.id, ondelete="SET NULL"), index=True),  # what a watcher compares with
    sqlite_autoincrement=True,
)

runs = Table(
    "runs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job", ForeignKey(jobs.c.id, ondelete="CASCADE"), nullable=False),
    Column("slot", Double, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("due", Double, nullable=False),  # later than the slot once it waits for another attempt
    Column("late", Boolean, nullable=False),
    Column("attempts", Integer, nullable=False, default=0),  # that have failed
    Column("progress", Text, nullable=False, default=""),
    Column("finished", Double),
    Column("outcome", ForeignKey(events.c.id, ondelete="SET NULL"), index=True),
    Column("message", ForeignKey(events.c.id, ondelete="SET NULL"), index=True),  # the outbox has its delivery
    UniqueConstraint("job", "slot"),
    sqlite_autoincrement=True,
)
