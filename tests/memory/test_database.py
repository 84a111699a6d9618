import asyncio
import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, create_mock_engine

from memory import migrations
from memory.discovery import submodules
from memory.events import Event
from memory.faults import Fault
from memory.log import Log
from memory.secrets import Secrets
from memory.sqlite import SqliteFile, open_sqlite
from memory.tables import metadata
from memory.tables.log import events

submodules("memory.tables")
submodules("agent.tables")
POSTGRES_SCHEMA = (
    "SELECT table_name, column_name, data_type, column_default, is_nullable FROM information_schema.columns",
    "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
    "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal",
)


async def test_writers_share_a_commit_but_not_a_failure(tmp_path):
    database = await open_sqlite(tmp_path / "db")
    log = Log(database, Secrets())

    def half_done(connection):
        log.add(connection, Event("t", "message", "undone", "owner", False))
        raise ValueError

    appends = [log.append(Event("t", "message", f"{n}", "owner", False)) for n in range(20)]
    outcomes = await asyncio.gather(*appends[:10], database.write(half_done), *appends[10:], return_exceptions=True)
    await database.close()
    assert isinstance(outcomes[10], ValueError)
    stored = sqlite3.connect(tmp_path / "db").execute("SELECT text FROM events ORDER BY id").fetchall()
    assert stored == [(f"{n}",) for n in range(20)]


async def test_scrubbing_outwaits_a_long_reader_such_as_a_backup(tmp_path):
    database = await open_sqlite(tmp_path / "db")
    await Log(database, Secrets()).append(Event("t", "message", "zq7741xkv", "owner", False))
    with SqliteFile(tmp_path / "db").transaction(writes=False) as reader:
        reader.execute(events.select()).all()
        await database.execute(events.delete())
        scrubbing = asyncio.create_task(database.scrub())
        assert not (await asyncio.wait([scrubbing], timeout=0.7))[0]
    await scrubbing
    assert not any(b"zq7741xkv" in path.read_bytes() for path in tmp_path.iterdir())
    await database.close()


async def test_commits_are_fully_synchronous(tmp_path):
    database = await open_sqlite(tmp_path / "db")
    assert await database.write(lambda connection: connection.exec_driver_sql("PRAGMA synchronous").scalar()) == 2
    await database.close()


async def test_the_migrations_make_the_schema_that_a_new_home_gets(tmp_path):
    await (await open_sqlite(tmp_path / "new")).close()
    with create_engine(f"sqlite:///{tmp_path}/migrated").begin() as connection:
        migrations.migrate(connection)
        declared = {*metadata.tables, *(index.name for table in metadata.tables.values() for index in table.indexes)}
        ours = {"include_name": lambda name, kind, _: kind not in ("table", "index") or name in declared}
        assert compare_metadata(MigrationContext.configure(connection, opts=ours), metadata) == []
    objects = "SELECT type, name, CASE type WHEN 'trigger' THEN sql END FROM sqlite_master ORDER BY name"
    new, migrated = (sqlite3.connect(tmp_path / name).execute(objects).fetchall() for name in ("new", "migrated"))
    assert new == migrated


async def test_the_migrations_make_that_schema_on_postgresql_too(postgres):
    schemas = []
    for make in (migrations.bring_up_to_date, migrations.migrate):
        engine = create_engine(postgres.new_database().replace(":", "+psycopg:", 1), poolclass=NullPool)
        with engine.begin() as connection:
            make(connection)
            schemas.append([set(connection.exec_driver_sql(query)) for query in POSTGRES_SCHEMA])
    assert schemas[0] == schemas[1]


def test_the_tables_compile_for_postgresql():
    statements = []
    engine = create_mock_engine("postgresql://", lambda ddl, *_: statements.append(str(ddl.compile(engine))))
    metadata.create_all(engine, checkfirst=False)
    assert any("CREATE TABLE events" in sql and "id BIGSERIAL" in sql for sql in statements)


async def test_a_newer_database_is_refused_untouched(tmp_path):
    await (await open_sqlite(tmp_path / "db")).close()
    with sqlite3.connect(tmp_path / "db") as connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    connection.close()
    before = (tmp_path / "db").read_bytes()
    with pytest.raises(Fault, match="newer Famulus"):
        await open_sqlite(tmp_path / "db")
    assert (tmp_path / "db").read_bytes() == before


async def test_a_file_that_is_no_database_is_named(tmp_path):
    (tmp_path / "db").write_text("not a database " * 100)
    with pytest.raises(Fault, match="restore a backup"):
        await open_sqlite(tmp_path / "db")
