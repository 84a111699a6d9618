"""The first schema."""

# ruff: noqa: E501
import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

RAW_DDL = [
    ("postgresql", "CREATE TABLE latest_writes (writer text PRIMARY KEY, mark bigint NOT NULL)"),
    ("sqlite", "CREATE INDEX ix_passages_untrusted ON passages (id) WHERE untrusted IS 1"),
    ("postgresql", "CREATE INDEX ix_passages_untrusted ON passages (id) WHERE untrusted IS true"),
    ("sqlite", "CREATE VIRTUAL TABLE words USING fts5(terms, content='', tokenize='ascii', prefix=5)"),
    (
        "sqlite",
        "CREATE TRIGGER events_insert AFTER INSERT ON events BEGIN INSERT INTO unindexed SELECT new.id WHERE new.kind IN ('message', 'attachment', 'reply', 'fact', 'note', 'document') ON CONFLICT DO NOTHING; END",
    ),
    (
        "sqlite",
        "CREATE TRIGGER events_update AFTER UPDATE OF text, thread, kind, audience, untrusted, speaker, source, time ON events BEGIN DELETE FROM passages WHERE event = old.id; INSERT INTO unindexed SELECT new.id WHERE new.kind IN ('message', 'attachment', 'reply', 'fact', 'note', 'document') ON CONFLICT DO NOTHING; END",
    ),
    (
        "sqlite",
        "CREATE TRIGGER words_insert AFTER INSERT ON passages BEGIN INSERT INTO words (rowid, terms) VALUES (new.id, new.terms); END",
    ),
    (
        "sqlite",
        "CREATE TRIGGER words_delete AFTER DELETE ON passages BEGIN INSERT INTO words (words, rowid, terms) VALUES ('delete', old.id, old.terms); INSERT INTO dropped_passages (passage) SELECT old.id WHERE old.vector IS NOT NULL; END",
    ),
    (
        "sqlite",
        "CREATE TRIGGER words_update AFTER UPDATE OF terms ON passages BEGIN INSERT INTO words (words, rowid, terms) VALUES ('delete', old.id, old.terms); INSERT INTO words (rowid, terms) VALUES (new.id, new.terms); END",
    ),
    ("postgresql", "CREATE INDEX words ON passages USING gin (array_to_tsvector(string_to_array(btrim(terms), ' ')))"),
    (
        "postgresql",
        "DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector; EXCEPTION WHEN OTHERS THEN RAISE EXCEPTION\n    'pgvector is missing; install it on the server, and run CREATE EXTENSION vector in this database as a superuser';\n    END $$",
    ),
    (
        "postgresql",
        "CREATE FUNCTION signs_of(bytea) RETURNS bit IMMUTABLE STRICT RETURN CAST(translate(regexp_replace(encode($1, 'hex'), '(.).', '\\1', 'g'), '0123456789abcdef', '0000000011111111') AS bit(1536))",
    ),
    (
        "postgresql",
        "CREATE TABLE passage_signs (id bigint PRIMARY KEY REFERENCES passages ON DELETE CASCADE,\n    audience text NOT NULL, untrusted boolean NOT NULL, signs bit(1536) NOT NULL)",
    ),
    ("postgresql", "CREATE INDEX signs_audience ON passage_signs (audience)"),
    (
        "postgresql",
        "CREATE INDEX signs_trusted ON passage_signs USING hnsw (signs bit_hamming_ops) WHERE NOT untrusted",
    ),
    ("postgresql", "CREATE INDEX signs_untrusted ON passage_signs USING hnsw (signs bit_hamming_ops) WHERE untrusted"),
    (
        "postgresql",
        "CREATE FUNCTION events_insert() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO unindexed SELECT new.id WHERE new.kind IN ('message', 'attachment', 'reply', 'fact', 'note', 'document') ON CONFLICT DO NOTHING; RETURN NULL; END $$",
    ),
    ("postgresql", "CREATE TRIGGER events_insert AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION events_insert()"),
    (
        "postgresql",
        "CREATE FUNCTION events_update() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM passages WHERE event = old.id; INSERT INTO unindexed SELECT new.id WHERE new.kind IN ('message', 'attachment', 'reply', 'fact', 'note', 'document') ON CONFLICT DO NOTHING; RETURN NULL; END $$",
    ),
    (
        "postgresql",
        "CREATE TRIGGER events_update AFTER UPDATE OF text, thread, kind, audience, untrusted, speaker, source, time ON events FOR EACH ROW EXECUTE FUNCTION events_update()",
    ),
    (
        "postgresql",
        "CREATE FUNCTION words_delete() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO dropped_passages (passage) SELECT old.id WHERE old.vector IS NOT NULL; RETURN NULL; END $$",
    ),
    ("postgresql", "CREATE TRIGGER words_delete AFTER DELETE ON passages FOR EACH ROW EXECUTE FUNCTION words_delete()"),
    (
        "postgresql",
        "CREATE FUNCTION signs_insert() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF new.vector IS NOT NULL THEN DELETE FROM passage_signs WHERE id = new.id;\n    INSERT INTO passage_signs SELECT new.id, new.audience, new.untrusted, signs_of(new.vector)\n    WHERE new.vector IS NOT NULL; END IF; RETURN NULL; END $$",
    ),
    ("postgresql", "CREATE TRIGGER signs_insert AFTER INSERT ON passages FOR EACH ROW EXECUTE FUNCTION signs_insert()"),
    (
        "postgresql",
        "CREATE FUNCTION signs_update() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN DELETE FROM passage_signs WHERE id = new.id;\n    INSERT INTO passage_signs SELECT new.id, new.audience, new.untrusted, signs_of(new.vector)\n    WHERE new.vector IS NOT NULL; RETURN NULL; END $$",
    ),
    (
        "postgresql",
        "CREATE TRIGGER signs_update AFTER UPDATE OF vector ON passages FOR EACH ROW EXECUTE FUNCTION signs_update()",
    ),
]


def upgrade() -> None:
    op.create_table(
        "approvals",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("arguments", sa.JSON(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("tainted", sa.Boolean(), nullable=False),
        sa.Column("by_model", sa.Boolean(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_approvals")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_approvals_state"), "approvals", ["state"], unique=False)
    op.create_table(
        "block_versions",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_block_versions")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_block_versions_label"), "block_versions", ["label"], unique=False)
    op.create_table(
        "bookmarks",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_bookmarks")),
    )
    op.create_table(
        "codes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_codes")),
        sa.UniqueConstraint("digest", name=op.f("uq_codes_digest")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "dropped_passages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("passage", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_dropped_passages")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "embedder",
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("model", name=op.f("pk_embedder")),
    )
    op.create_table(
        "entities",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_entities")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "events",
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("turn", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("key", sa.Text(), nullable=True),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
        sa.UniqueConstraint("key", name=op.f("uq_events_key")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_events_thread_id"), "events", ["thread", "id"], unique=False)
    op.create_table(
        "grants",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_grants")),
    )
    op.create_table(
        "imports",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("updated", sa.Double(), nullable=False),
        sa.Column("counts", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_imports")),
        sa.UniqueConstraint("path", name=op.f("uq_imports_path")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "people",
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("standing", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("handle", sa.Text(), nullable=False),
        sa.Column("moved_to", sa.Text(), nullable=True),
        sa.Column("wrong_tries", sa.Integer(), nullable=False),
        sa.Column("last_try", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("channel", "address", name=op.f("pk_people")),
    )
    op.create_table(
        "reservations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("spender", sa.Text(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reservations")),
    )
    op.create_table(
        "shared_files",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_shared_files")),
    )
    op.create_table(
        "state",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_state")),
    )
    op.create_table(
        "threads",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("who", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("options", sa.JSON(), nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("recoveries", sa.Integer(), nullable=False),
        sa.Column("window_start", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_threads")),
    )
    op.create_table(
        "tombstones",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("words", sa.Integer(), nullable=False),
        sa.Column("hint", sa.Integer(), nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_tombstones")),
    )
    op.create_table(
        "usage",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("spender", sa.Text(), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("input_tokens", sa.Integer(), nullable=False),
        sa.Column("cached_tokens", sa.Integer(), nullable=False),
        sa.Column("output_tokens", sa.Integer(), nullable=False),
        sa.Column("cost", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_usage")),
    )
    op.create_index(op.f("ix_usage_thread"), "usage", ["thread"], unique=False)
    op.create_index(op.f("ix_usage_time"), "usage", ["time"], unique=False)
    op.create_table(
        "aliases",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("entity", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("detail", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["entity"], ["entities.id"], name=op.f("fk_aliases_entity"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_aliases_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("key", "entity", "event", name=op.f("pk_aliases")),
    )
    op.create_index(op.f("ix_aliases_entity"), "aliases", ["entity"], unique=False)
    op.create_index(op.f("ix_aliases_event"), "aliases", ["event"], unique=False)
    op.create_table(
        "block_lines",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("version", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_block_lines_event"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version"], ["block_versions.id"], name=op.f("fk_block_lines_version"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_block_lines")),
    )
    op.create_index(op.f("ix_block_lines_event"), "block_lines", ["event"], unique=False)
    op.create_index(op.f("ix_block_lines_version"), "block_lines", ["version"], unique=False)
    op.create_table(
        "facts",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("subject", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("relation", sa.Text(), nullable=False),
        sa.Column("object", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("value", sa.Text(), nullable=False),
        sa.Column("sole", sa.Boolean(), nullable=False),
        sa.Column("ended", sa.Boolean(), nullable=False),
        sa.Column("since", sa.Text(), nullable=False),
        sa.Column("held", sa.Double(), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_facts_event"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["object"], ["entities.id"], name=op.f("fk_facts_object"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["subject"], ["entities.id"], name=op.f("fk_facts_subject"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_facts")),
    )
    op.create_index(op.f("ix_facts_event"), "facts", ["event"], unique=False)
    op.create_index(op.f("ix_facts_object"), "facts", ["object"], unique=False)
    op.create_index(op.f("ix_facts_subject_relation"), "facts", ["subject", "relation"], unique=False)
    op.create_table(
        "files",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("media_type", sa.Text(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_files_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_files")),
    )
    op.create_index(op.f("ix_files_event"), "files", ["event"], unique=False)
    op.create_table(
        "import_files",
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("import_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("stamp", sa.Text(), nullable=False),
        sa.Column("witness", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(
            ["import_id"], ["imports.id"], name=op.f("fk_import_files_import_id"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["witness"], ["events.id"], name=op.f("fk_import_files_witness"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("thread", name=op.f("pk_import_files")),
    )
    op.create_index(op.f("ix_import_files_import_id"), "import_files", ["import_id"], unique=False)
    op.create_index(op.f("ix_import_files_witness"), "import_files", ["witness"], unique=False)
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("declared", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("destination", sa.Text(), nullable=False),
        sa.Column("priority", sa.Integer(), nullable=False),
        sa.Column("uses_model", sa.Boolean(), nullable=False),
        sa.Column("trigger", sa.JSON(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("approved", sa.Boolean(), nullable=False),
        sa.Column("next_run", sa.Double(), nullable=True),
        sa.Column("created", sa.Double(), nullable=False),
        sa.Column("failures", sa.Integer(), nullable=False),
        sa.Column("alarm", sa.Boolean(), nullable=False),
        sa.Column("seen", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_jobs_event"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["seen"], ["events.id"], name=op.f("fk_jobs_seen"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sa.UniqueConstraint("name", name=op.f("uq_jobs_name")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_jobs_event"), "jobs", ["event"], unique=False)
    op.create_index(op.f("ix_jobs_next_run"), "jobs", ["next_run"], unique=False)
    op.create_index(op.f("ix_jobs_seen"), "jobs", ["seen"], unique=False)
    op.create_table(
        "learnings",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("topic", sa.Text(), nullable=False),
        sa.Column("solution", sa.Boolean(), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_learnings_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_learnings")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_learnings_event"), "learnings", ["event"], unique=False)
    op.create_table(
        "mentions",
        sa.Column("entity", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("quote", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["entity"], ["entities.id"], name=op.f("fk_mentions_entity"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_mentions_event"), ondelete="CASCADE"),
    )
    op.create_index(op.f("ix_mentions_entity_event"), "mentions", ["entity", "event"], unique=True)
    op.create_index(op.f("ix_mentions_event"), "mentions", ["event"], unique=False)
    op.create_index(op.f("ix_mentions_time"), "mentions", ["time"], unique=False)
    op.create_table(
        "notes",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("done", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_notes_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_notes")),
        sa.UniqueConstraint("event", name=op.f("uq_notes_event")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("piece", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("expires", sa.Double(), nullable=True),
        sa.Column("first_tried", sa.Double(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_outbox_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_outbox")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_outbox_event"), "outbox", ["event"], unique=False)
    op.create_index(op.f("ix_outbox_state_channel_address"), "outbox", ["state", "channel", "address"], unique=False)
    op.create_table(
        "passages",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), autoincrement=False, nullable=False),
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.Column("speaker", sa.Text(), nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("time", sa.Double(), nullable=False),
        sa.Column("start", sa.Integer(), nullable=False),
        sa.Column("stop", sa.Integer(), nullable=False),
        sa.Column("traits", sa.Integer(), nullable=False),
        sa.Column("terms", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=True),
        sa.Column("serial", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_passages_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_passages")),
    )
    op.create_index(op.f("ix_passages_event"), "passages", ["event"], unique=False)
    op.create_index(op.f("ix_passages_serial_id"), "passages", ["serial", "id"], unique=False)
    op.create_index(op.f("ix_passages_thread_id"), "passages", ["thread", "id"], unique=False)
    op.create_index(op.f("ix_passages_time"), "passages", ["time"], unique=False)
    op.create_table(
        "pending",
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("thread", sa.Text(), nullable=False),
        sa.Column("urgent", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_pending_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", name=op.f("pk_pending")),
    )
    op.create_index(op.f("ix_pending_thread"), "pending", ["thread"], unique=False)
    op.create_table(
        "remembered",
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_remembered_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", name=op.f("pk_remembered")),
    )
    op.create_table(
        "summaries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("parent", sa.Text(), nullable=False),
        sa.Column("entity", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("stale", sa.Integer(), nullable=False),
        sa.Column("written", sa.Double(), nullable=True),
        sa.Column("audience", sa.Text(), nullable=False),
        sa.Column("untrusted", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["entity"], ["entities.id"], name=op.f("fk_summaries_entity"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_summaries")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_summaries_entity"), "summaries", ["entity"], unique=False)
    op.create_index(
        op.f("ix_summaries_key_audience_untrusted"), "summaries", ["key", "audience", "untrusted"], unique=True
    )
    op.create_index(op.f("ix_summaries_parent"), "summaries", ["parent"], unique=False)
    op.create_index(op.f("ix_summaries_stale"), "summaries", ["stale"], unique=False)
    op.create_table(
        "unindexed",
        sa.Column("event", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.ForeignKeyConstraint(["event"], ["events.id"], name=op.f("fk_unindexed_event"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("event", name=op.f("pk_unindexed")),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("job", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("slot", sa.Double(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("due", sa.Double(), nullable=False),
        sa.Column("late", sa.Boolean(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("progress", sa.Text(), nullable=False),
        sa.Column("finished", sa.Double(), nullable=True),
        sa.Column("outcome", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.Column("message", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=True),
        sa.ForeignKeyConstraint(["job"], ["jobs.id"], name=op.f("fk_runs_job"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["message"], ["events.id"], name=op.f("fk_runs_message"), ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["outcome"], ["events.id"], name=op.f("fk_runs_outcome"), ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
        sa.UniqueConstraint("job", "slot", name=op.f("uq_runs_job_slot")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_runs_message"), "runs", ["message"], unique=False)
    op.create_index(op.f("ix_runs_outcome"), "runs", ["outcome"], unique=False)
    op.create_index(op.f("ix_runs_state"), "runs", ["state"], unique=False)
    connection = op.get_bind()
    for dialect, statement in RAW_DDL:
        if dialect == connection.dialect.name:
            connection.exec_driver_sql(statement)
