"""The search indexes. Triggers keep them in step with the log, so no writer can forget to."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text, text

from memory.tables import RAW_DDL, Id, metadata
from memory.tables.log import events

PLACE_BITS = 16  # a passage's id is its event's, shifted by this, plus its place in the event
SEARCHED = ("message", "attachment", "reply", "fact", "note", "document")

# A passage repeats what ranking needs of its event, so that a search reads only the events that it returns.
passages = Table(
    "passages",
    metadata,
    Column("id", Id, primary_key=True, autoincrement=False),
    Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("thread", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("audience", Text, nullable=False),
    Column("untrusted", Boolean, nullable=False),
    Column("speaker", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("time", Double, nullable=False, index=True),
    Column("start", Integer, nullable=False),
    Column("stop", Integer, nullable=False),
    Column("traits", Integer, nullable=False),
    Column("terms", Text, nullable=False),  # with a space on each side of each
    Column("vector", LargeBinary),  # a signed byte for each dimension
    Index(None, "thread", "id"),
    Index("ix_passages_unembedded", "id", sqlite_where=text("vector IS NULL"), postgresql_where=text("vector IS NULL")),
)

# Events that were added or rewritten. Each transaction empties this before it commits.
unindexed = Table("unindexed", metadata, Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), primary_key=True))

# Deleted passages whose vectors may still be in memory.
dropped = Table("dropped_passages", metadata, Column("passage", Id, primary_key=True, autoincrement=False))

# The model that made the vectors.
embedder = Table("embedder", metadata, Column("model", Text, primary_key=True))

_QUEUE = f"INSERT OR IGNORE INTO unindexed SELECT new.id WHERE new.kind IN {SEARCHED};"
_ADD = "INSERT INTO words (rowid, terms) VALUES (new.id, new.terms);"
_REMOVE = "INSERT INTO words (words, rowid, terms) VALUES ('delete', old.id, old.terms);"
_DROP = "INSERT OR IGNORE INTO dropped_passages SELECT old.id WHERE old.vector IS NOT NULL;"

for statement in (
    "CREATE VIRTUAL TABLE words USING fts5(terms, content='', tokenize='ascii', prefix=5)",
    f"CREATE TRIGGER events_insert AFTER INSERT ON events BEGIN {_QUEUE} END",
    "CREATE TRIGGER events_update AFTER UPDATE OF text, thread, kind, audience, untrusted, speaker, source, time "
    f"ON events BEGIN DELETE FROM passages WHERE event = old.id; {_QUEUE} END",
    f"CREATE TRIGGER words_insert AFTER INSERT ON passages BEGIN {_ADD} END",
    f"CREATE TRIGGER words_delete AFTER DELETE ON passages BEGIN {_REMOVE} {_DROP} END",
    f"CREATE TRIGGER words_update AFTER UPDATE OF terms ON passages BEGIN {_REMOVE} {_ADD} END",
):
    RAW_DDL.append(("sqlite", statement))
