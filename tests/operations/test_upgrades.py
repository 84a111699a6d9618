import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from agent.forgetting import BACKUPS
from memory import migrations
from memory.faults import Fault
from server.backup import archive
from server.backup.access import reach
from server.backup.restoring import restore
from server.config import Config
from server.storage import DATABASE, open_database
from tests.kit.app import ROOT
from tests.kit.lived import WORD, assert_whole, live_in
from tests.schemas.write import write

SAMPLES = ROOT / "tests/schemas"
# Two made-up formats. The first differs from today's tables, and the second comes back to them.
AWAY = """
    op.alter_column("files", "name", new_column_name="title")
    op.create_table("legacy", sa.Column("kept", sa.JSON))
    op.execute("INSERT INTO legacy VALUES ('[1]')")
"""
BACK = """
    op.alter_column("files", "title", new_column_name="name")
    op.drop_table("legacy")
    with op.batch_alter_table("block_versions") as table:  # on SQLite, this drops a table that others refer to
        table.alter_column("author", nullable=False)
"""


@pytest.fixture
def release(tmp_path, monkeypatch):
    folder = shutil.copytree(migrations.FOLDER, tmp_path / "migrations")
    monkeypatch.setattr(migrations, "FOLDER", folder)

    def add(revision, body):
        head = f"revision, down_revision = {revision!r}, {migrations.REVISIONS[-1]!r}"
        script = f"import sqlalchemy as sa\nfrom alembic import op\n{head}\ndef upgrade():{body}"
        (folder / f"versions/{revision}_made_up.py").write_text(script)
        monkeypatch.setattr(migrations, "REVISIONS", (*migrations.REVISIONS, revision))

    return add


@pytest.fixture
async def old(app, model, release, quick_keys, database_url):
    await live_in(await app.start(DB_ENCRYPTION_KEY="" if database_url else "a passphrase"), model)
    await app.stop()
    release("9001", AWAY)
    with reach(Config(app.variables))(writes=True) as connection:
        migrations.migrate(connection)
    return app


async def test_a_backup_of_the_old_format_precedes_a_migration(each_database, old, release, second):
    release("9002", BACK)
    await assert_whole(await old.start())
    path, key = old.home / "backups/format-9001.backup", old.variables["DB_ENCRYPTION_KEY"]
    assert await old.assistant.state.get(BACKUPS) == [str(path)]
    held = {member.name: content.read() for member, content in archive.members(path, key)}
    assert held["tables/legacy/000000.jsonl"] == b'{"kept":[1]}\n' and b'"title"' in held["tables/files/000000.jsonl"]
    assert archive.is_plain(path) != bool(key) and not old.files_holding(WORD)
    await asyncio.to_thread(restore, Config(second.variables | {"BACKUP_ENCRYPTION_KEY": key}), path)
    await assert_whole(await second.start())


async def test_without_a_backup_or_a_sound_migration_nothing_changes(each_database, old, release):
    release("9002", BACK + '    op.execute("SELECT * FROM missing")')
    in_the_way = old.write("backups", "")
    with pytest.raises(Fault, match="Cannot write the archive"):
        await old.start()
    in_the_way.unlink()
    with pytest.raises(Fault, match="changed nothing"):
        await old.start()
    with reach(Config(old.variables))(writes=False) as connection:
        assert migrations.stored_revision(connection) == "9001"
        assert connection.exec_driver_sql("SELECT title FROM files, legacy").all() == [("../pot.png",)]


async def test_the_command_that_writes_a_sample(tmp_path):
    await write(sample := tmp_path / "sample.db")
    assert (
        survey(sample)[0].keys() == survey(shutil.copy(SAMPLES / f"{migrations.REVISIONS[-1]}.db", tmp_path))[0].keys()
    )


def survey(path):
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert not database.execute("PRAGMA foreign_key_check").fetchall()
        names = [name for (name,) in database.execute("SELECT name FROM sqlite_master")]
        columns = {name: {row[1] for row in database.execute(f"PRAGMA table_info('{name}')")} for name in names}
        own = [name for name in names if columns[name] and not name.startswith(("words_", "sqlite_", "words"))]
        return columns, {name: database.execute(f'SELECT count(*) FROM "{name}"').fetchone()[0] for name in own}


@pytest.mark.parametrize("revision", migrations.REVISIONS)
async def test_a_database_of_each_released_format_opens_whole(revision, app, second):
    for each in (app, second):
        each.home.mkdir()
    _, before = survey(shutil.copyfile(SAMPLES / f"{revision}.db", app.home / DATABASE))
    for each in (app, second):
        await (await open_database(Config(each.variables))).close()
    schema, after = survey(app.home / DATABASE)
    assert schema == survey(second.home / DATABASE)[0], "the tables have changed, and no migration says so"
    assert not [name for name in before.keys() & after.keys() if after[name] < before[name]]
    await assert_whole(await app.start())
