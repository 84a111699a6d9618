import asyncio
import shutil
import sqlite3
import tempfile
from base64 import b64encode
from contextlib import closing

import pytest
import sqlcipher3

from agent.forgetting import Forgetting
from memory import cipher, drafts
from memory.faults import Fault
from server.backup import archive
from server.backup.restoring import restore
from server.backup.saving import back_up
from server.config import Config
from tests.kit.lived import SAID, WORD, assert_whole, live_in

KEY = 'correct horse\'s "battery" é'


async def test_a_home_that_was_killed_is_converted_with_no_plain_copy_left(app, model, second, quick_keys):
    await live_in(await app.start(FAMULUS_DUMP_REQUESTS="true"), model)
    (app.home / "backups").mkdir()
    app.write("import-uploads/abandoned", WORD)
    await asyncio.to_thread(back_up, Config(app.variables), app.home / "backups/old")
    shutil.copytree(app.home, second.home, symlinks=True)  # with its WAL, as a crash leaves it
    assert {"famulus.db-wal"} < {path.name for path in second.files_holding(WORD)}
    await app.stop()
    with (second.home / "famulus.db").open("rb") as old_blocks:
        await second.start(DB_ENCRYPTION_KEY=KEY)
        assert set(old_blocks.read()) == {0}
    await assert_whole(second)
    assert not second.files_holding(WORD[2:]) and not archive.is_plain(second.home / "backups/old")
    assert (await Forgetting(second.assistant).forget("phrase", WORD)).messages
    shutil.rmtree(app.home)
    app.variables |= {"DB_ENCRYPTION_KEY": KEY, "FAMULUS_DUMP_REQUESTS": ""}
    await asyncio.to_thread(restore, Config(app.variables), second.home / "backups/old")
    assert not app.files_holding(WORD)
    await assert_whole(await app.start())


async def test_an_encrypted_home_makes_no_plain_copy(app, model, quick_keys, tmp_path_factory, monkeypatch, caplog):
    monkeypatch.setattr(tempfile, "tempdir", str(app.folder))
    caplog.set_level("INFO")
    model["fast"].default = f"A summary of the {WORD}"
    (note := tmp_path_factory.mktemp("outside") / "Pot.md").write_text(f"The {WORD} is a pot.\n\n" * 60)
    await live_in(await app.start(DB_ENCRYPTION_KEY=KEY, APFEL_SUMMARY_MIN_CHARS="1000"), model)
    attached = {"name": "pot.txt", "content": b64encode(WORD.encode()).decode()}
    await app.post("/message/files", content="Read it", thread_id="files", files=[attached])
    await app.replies("files", 1)
    report = (await app.http.post("/imports", json={"path": str(note), "summarise": True})).json()
    await app.http.put("/imports/uploads/pot.md", content=note.read_bytes())
    await asyncio.to_thread(back_up, Config(app.variables), app.folder / "archive")
    assert not app.files_holding(WORD[2:]) and WORD not in caplog.text and not archive.is_plain(app.folder / "archive")
    assert report["imported"] == 1 and "is encrypted" in report["text"]
    assert (await app.post("/imports", upload="pot.md"))["imported"] == 1


@pytest.mark.parametrize("flushes", [0, 1], ids=["before the rename", "after it"])
async def test_a_conversion_that_is_cut_short_goes_on(app, lived, second, quick_keys, monkeypatch, flushes):
    moments = []
    with monkeypatch.context() as patch:  # copies the home as a crash at each flush would leave it
        patch.setattr(
            drafts, "flush", lambda _: moments.append(shutil.copytree(app.home, app.folder / f"{len(moments)}"))
        )
        cipher.encrypt(app.home / "famulus.db", KEY)
    moments[flushes].rename(second.home)
    await assert_whole(await second.start(DB_ENCRYPTION_KEY=KEY))
    assert not second.files_holding(WORD) and not [*second.home.glob(".draft-*")]


async def test_a_wrong_or_missing_key_is_named_and_changes_nothing(app, lived, second, quick_keys, tmp_path, capfd):
    cipher.encrypt(app.home / "famulus.db", KEY)
    app.variables["DB_ENCRYPTION_KEY"] = KEY
    await asyncio.to_thread(back_up, Config(app.variables), tmp_path / "archive")
    before = (app.home / "famulus.db").read_bytes()
    for key in ("wrong", ""):
        with pytest.raises(Fault, match="DB_ENCRYPTION_KEY"):
            await app.start(DB_ENCRYPTION_KEY=key)
        with pytest.raises(Fault, match="DB_ENCRYPTION_KEY"):
            back_up(Config(app.variables), tmp_path / "other")
        with pytest.raises(Fault, match="DB_ENCRYPTION_KEY"):
            restore(Config(second.variables | {"DB_ENCRYPTION_KEY": key}), tmp_path / "archive")
    assert (app.home / "famulus.db").read_bytes() == before and not capfd.readouterr().err
    second.variables |= {"BACKUP_ENCRYPTION_KEY": KEY, "DB_ENCRYPTION_KEY": "a new key"}
    await asyncio.to_thread(restore, Config(second.variables), tmp_path / "archive")
    assert await (await second.start()).found(WORD) and not app.files_holding(WORD)


def test_sqlcipher_itself_opens_the_file_with_the_passphrase(app, lived):
    cipher.encrypt(app.home / "famulus.db", "a passphrase")
    with closing(sqlcipher3.connect(app.home / "famulus.db")) as database:
        database.execute("PRAGMA key='a passphrase'")
        assert (SAID,) in database.execute("SELECT text FROM events").fetchall()


async def test_a_newer_database_is_not_converted(app, lived, quick_keys):
    with closing(sqlite3.connect(app.home / "famulus.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode=WAL; UPDATE alembic_version SET version_num = '9999'")
    before = (app.home / "famulus.db").read_bytes()
    with pytest.raises(Fault, match="newer Famulus"):
        await app.start(DB_ENCRYPTION_KEY=KEY)
    assert (app.home / "famulus.db").read_bytes() == before


async def test_what_a_key_cannot_cover_is_refused(app, postgres):
    with pytest.raises(Fault, match="FAMULUS_DUMP_REQUESTS"):
        await app.start(DB_ENCRYPTION_KEY=KEY, FAMULUS_DUMP_REQUESTS="true")
    with pytest.raises(Fault, match="encrypts only SQLite"):
        await app.start(FAMULUS_DUMP_REQUESTS="", FAMULUS_DATABASE_URL=postgres.new_database())
