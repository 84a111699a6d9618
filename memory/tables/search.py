"""The search indexes. Triggers keep them in step with the log, so no writer can forget to."""

from sqlalchemy import Boolean, Column, Double, ForeignKey, Index, Integer, LargeBinary, Table, Text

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
    Column("vector", LargeBinary),  # a signed byte for each dimension; small talk has none
    Column("serial", Id),  # counts the vectors as they are stored
    Index(None, "thread", "id"),
    Index(None, "serial", "id"),
)
UNTRUSTED = passages.c.untrusted.is_(True)
for dialect, true in (("sqlite", "1"), ("postgresql", "true")):  # an Index would import both dialects at each start
    RAW_DDL.append((dialect, f"CREATE INDEX ix_passages_untrusted ON passages (id) WHERE untrusted IS {true}"))

# Events that were added or rewritten. Each transaction empties this before it commits.
unindexed = Table("unindexed", metadata, Column("event", ForeignKey(events.c.id, ondelete="CASCADE"), primary_key=True))

# Deleted passages whose vectors may still be in memory.
dropped = Table(
    "dropped_passages",
    metadata,
    Column("id", Id, primary_key=True),
    Column("passage", Id, nullable=False),
    sqlite_autoincrement=True,
)

# The model that made the vectors, and the last serial given out.
embedder = Table("embedder", metadata, Column("model", Text, primary_key=True), Column("serial", Id, nullable=False))

_QUEUE = f"INSERT INTO unindexed SELECT new.id WHERE new.kind IN {SEARCHED} ON CONFLICT DO NOTHING;"
_REWRITTEN = "AFTER UPDATE OF text, thread, kind, audience, untrusted, speaker, source, time ON events"
_AGAIN = f"DELETE FROM passages WHERE event = old.id; {_QUEUE}"
LEXEMES = "array_to_tsvector(string_to_array(btrim(terms), ' '))"  # what PostgreSQL indexes
_ADD = "INSERT INTO words (rowid, terms) VALUES (new.id, new.terms);"
_REMOVE = "INSERT INTO words (words, rowid, terms) VALUES ('delete', old.id, old.terms);"
_DROP = "INSERT INTO dropped_passages (passage) SELECT old.id WHERE old.vector IS NOT NULL;"

for statement in (
    "CREATE VIRTUAL TABLE words USING fts5(terms, content='', tokenize='ascii', prefix=5)",
    f"CREATE TRIGGER events_insert AFTER INSERT ON events BEGIN {_QUEUE} END",
    f"CREATE TRIGGER events_update {_REWRITTEN} BEGIN {_AGAIN} END",
    f"CREATE TRIGGER words_insert AFTER INSERT ON passages BEGIN {_ADD} END",
    f"CREATE TRIGGER words_delete AFTER DELETE ON passages BEGIN {_REMOVE} {_DROP} END",
    f"CREATE TRIGGER words_update AFTER UPDATE OF terms ON passages BEGIN {_REMOVE} {_ADD} END",
):
    RAW_DDL.append(("sqlite", statement))

# pgvector indexes the signs of each vector, padded or cut to one width, so that any embedder fits the same index.
_SIGN_BITS = 1536
_SIGNS = "translate(regexp_replace(encode($1, 'hex'), '(.).', '\\1', 'g'), '0123456789abcdef', '0000000011111111')"
_SIGN = """DELETE FROM passage_signs WHERE id = new.id;
    INSERT INTO passage_signs SELECT new.id, new.audience, new.untrusted, signs_of(new.vector)
    WHERE new.vector IS NOT NULL;"""
for statement in (
    f"CREATE INDEX words ON passages USING gin ({LEXEMES})",
    """DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector; EXCEPTION WHEN OTHERS THEN RAISE EXCEPTION
    'pgvector is missing; install it on the server, and run CREATE EXTENSION vector in this database as a superuser';
    END $$""",
    f"CREATE FUNCTION signs_of(bytea) RETURNS bit IMMUTABLE STRICT RETURN CAST({_SIGNS} AS bit({_SIGN_BITS}))",
    f"""CREATE TABLE passage_signs (id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,
    audience text NOT NULL, untrusted boolean NOT NULL, signs bit({_SIGN_BITS}) NOT NULL)""",
    "CREATE INDEX signs_audience ON passage_signs (audience)",
    "CREATE INDEX signs_trusted ON passage_signs USING hnsw (signs bit_hamming_ops) WHERE NOT untrusted",
    "CREATE INDEX signs_untrusted ON passage_signs USING hnsw (signs bit_hamming_ops) WHERE untrusted",
):
    RAW_DDL.append(("postgresql", statement))

for name, when, body in (
    ("events_insert", "AFTER INSERT ON events", _QUEUE),
    ("events_update", _REWRITTEN, _AGAIN),
    ("words_delete", "AFTER DELETE ON passages", _DROP),
    ("signs_insert", "AFTER INSERT ON passages", f"IF new.vector IS NOT NULL THEN {_SIGN} END IF;"),
    ("signs_update", "AFTER UPDATE OF vector ON passages", _SIGN),
):
    function = f"CREATE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN {body} RETURN NULL; END $$"
    trigger = f"CREATE TRIGGER {name} {when} FOR EACH ROW EXECUTE FUNCTION {name}()"
    RAW_DDL.extend([("postgresql", function), ("postgresql", trigger)])
