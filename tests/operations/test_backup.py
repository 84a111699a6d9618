import asyncio
import json
import math
import random
import tracemalloc
from contextlib import suppress

import pytest
from isal import igzip
from sqlalchemy import func, select

from agent.forgetting import Forgetting
from memory.events import Event
from memory.faults import Fault
from memory.tables.log import events, files
from memory.tables.search import passages
from server.backup import archive
from server.backup.access import reach
from server.backup.exporting import export
from server.backup.restoring import restore
from server.backup.saving import back_up
from server.checks import examine
from server.config import Config
from server.variables import IN_KEYRING
from tests.kit.lived import PICTURE, SAID, WORD, assert_whole, everything

pytestmark = pytest.mark.usefixtures("quick_keys")


async def do(command, app, path):
    return await asyncio.to_thread(command, Config(app.variables), path)


def contents(app):
    with reach(Config(app.variables))(writes=False) as connection:
        return everything(connection)


def left_in(app):
    return {path.name for path in app.home.rglob("*")} - {"lock"}


def rewritten(path, change):
    """A sound archive, whose members have been through `change`."""
    members = {member.name: content.read() for member, content in archive.members(path, "")}
    totals = members.pop("totals.json")
    with archive.writing(target := path.with_name("rewritten"), "") as writer:
        for name, content in {**members, **change, "totals.json": totals}.items():
            writer.add(name, content)
    return target


def alter(app, *statements):
    with reach(Config(app.variables))(writes=True) as connection:
        for statement in statements:
            connection.execute(statement)


@pytest.fixture
def saved(app, lived, tmp_path):
    app.write("context/about.md", "Keeps bees")
    app.write("skills/tidy/run.sh", "true").chmod(0o755)
    back_up(Config(app.variables | {"FAMULUS_DATABASE_URL": ""}), path := tmp_path / "archive")
    if app.variables["FAMULUS_DATABASE_URL"]:
        restore(Config(app.variables), path)
    return path


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
async def test_a_home_moves_whole_between_any_two_databases(each_database, target, app, saved, second, request):
    if target == "postgresql":
        second.variables["FAMULUS_DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    newest = events.insert().values(thread="t", kind="step", text="", audience="", untrusted=False, source="", time=0)
    alter(app, passages.update().values(vector=b"\0\xff", serial=1), newest.values(data={}))
    gone = max(row.id for row in contents(app)["events"])
    alter(app, events.delete().where(events.c.id == gone))
    app.write("coding/clone/HEAD", "")
    await do(back_up, app, saved)
    await do(restore, second, saved)
    assert contents(second) == contents(app) and "coding" not in left_in(second)
    modes = [path.stat().st_mode & 0o777 for path in (saved, second.home / "skills/tidy/run.sh")]
    assert modes == [0o600, 0o700] and (second.home / "context/about.md").read_text() == "Keeps bees"
    with pytest.raises(Fault, match="never overwrites"):
        await do(restore, second, saved)
    await assert_whole(await second.start())
    assert not await second.assistant.database.value(select(func.count()).where(events.c.id == gone))
    assert str(saved) in (await Forgetting(second.assistant).forget("phrase", "spare key")).still_in


async def test_a_home_that_was_only_opened_is_still_empty(each_database, app, saved, second, request):
    app.write("token", "the old home's token")
    await do(back_up, app, saved)
    url = each_database and request.getfixturevalue("postgres").new_database()
    await second.start(FAMULUS_DATABASE_URL=url, FAMULUS_API_TOKEN="")
    await examine(second.runtime, lambda name: name in ("database", "models"))
    await second.stop()
    second.variables["DB_ENCRYPTION_KEY"] = "" if url else "set since"
    await do(restore, second, saved)
    assert contents(second) == contents(app) and (second.home / "token").read_text() == "the old home's token"
    assert not second.files_holding(WORD)


async def test_a_database_that_another_machine_serves_is_not_cleared(app, saved, second, postgres):
    await second.start(FAMULUS_DATABASE_URL=(url := postgres.new_database()))
    app.variables["FAMULUS_DATABASE_URL"] = url
    with pytest.raises(Fault, match="stop it on every machine"):
        await do(restore, app, saved)
    assert await second.say("hi") == "ok"


async def test_values_that_json_or_postgresql_lack_do_not_stop_a_move(app, saved, second, postgres):
    second.variables["FAMULUS_DATABASE_URL"] = postgres.new_database()
    alter(app, events.update().where(events.c.id == 1).values(text="a\0\0 \\\0 \\u0000\t\\N\r\n", time=math.inf))
    await do(back_up, app, saved)
    await do(restore, second, saved)
    (moved,) = [row for row in contents(second)["events"] if row.id == 1]
    assert moved.text == "a\ufffd\ufffd \\\ufffd \\u0000\t\\N\r\n" and moved.time > 1e308


async def test_a_backup_taken_under_load_is_of_one_moment(each_database, app, second, tmp_path):
    await app.start()
    await app.say("first")
    backup = asyncio.create_task(do(back_up, app, tmp_path / "archive"))
    while not backup.done():
        await asyncio.gather(*(app.assistant.log.append(Event("t", "message", "x", "owner", False)) for _ in range(5)))
    await backup
    await do(restore, second, tmp_path / "archive")
    restored = contents(second)
    said = {row.id for row in restored["events"] if row.kind in ("message", "reply")}
    assert len(said) >= 2 and said == {row.event for row in restored["passages"]}


@pytest.mark.parametrize("key", ["", "a passphrase"])
async def test_damage_anywhere_is_refused_and_leaves_nothing(app, saved, second, key):
    app.variables["BACKUP_ENCRYPTION_KEY"] = second.variables["BACKUP_ENCRYPTION_KEY"] = key
    await do(back_up, app, saved)
    whole, chance = saved.read_bytes(), random.Random(1)
    for place in (10, 20, 40, len(whole) - 1, *(chance.randrange(22, len(whole) - 12) for _ in range(15))):
        for broken in (whole[:place], whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]):
            with suppress(Exception):  # a changed byte in an unused part of a Huffman table damages nothing
                if place > 22 and igzip.decompress(broken) == igzip.decompress(whole):
                    continue
            saved.write_bytes(broken)
            with pytest.raises(Fault, match=r"damaged|not a Famulus archive|is encrypted"):
                restore(Config(second.variables), saved)
    assert not second.home.exists()


async def test_an_archive_with_the_wrong_contents_leaves_nothing(saved, second):
    for change, fault in [
        ({"manifest.json": b'{"layout": 1, "format": "9999"}'}, "newer Famulus"),
        ({"home/../outside": b"x"}, "no place in a home"),
        ({f"home/{second.folder}/outside": b"x"}, "no place in a home"),
        ({"home/famulus.db-wal": b"x"}, "no place in a home"),
        ({"tables/files/000000.jsonl": b""}, "damaged"),
        ({"tables/state/000000.jsonl": b"{"}, "damaged"),
    ]:
        with pytest.raises(Fault, match=fault):
            await do(restore, second, rewritten(saved, change))
        assert not left_in(second) and not (second.folder / "outside").exists()


async def test_no_file_is_overwritten_and_no_link_followed(saved, second):
    own = second.write("skills/tidy/run.sh", "mine")
    with pytest.raises(Fault, match=r"run\.sh differs"):
        await do(restore, second, saved)
    assert own.read_text() == "mine" and left_in(second) == {"skills", "tidy", "run.sh"}
    own.unlink()
    (elsewhere := second.folder / "elsewhere").mkdir()
    (second.home / "context").symlink_to(elsewhere)
    with pytest.raises(Fault, match="is a link"):
        await do(restore, second, saved)
    assert not any(elsewhere.iterdir())


async def test_secrets_are_carried_or_named(app, saved, second, monkeypatch):
    lines = f"# mine\nKILO_API_KEY=carried\nAGENT_NAME=Old\nDEEPSEEK_API_KEY='{IN_KEYRING}'\nDB_ENCRYPTION_KEY=\n"
    app.write(".env", "\ufeff" + lines.replace("\n", "\r\n"))
    with monkeypatch.context() as patch:
        patch.setattr("keyring.get_password", lambda *_: "from the keyring")
        assert "DEEPSEEK_API_KEY" in (await do(back_up, app, saved))[0]
    env = second.write(".env", "AGENT_NAME=New")
    assert await do(restore, second, saved) == ["Set these again, as the archive does not hold them: DEEPSEEK_API_KEY."]
    assert env.read_text() == "AGENT_NAME=New\n# mine\nKILO_API_KEY=carried\n"


async def test_a_failed_backup_harms_nothing(app, saved, second, monkeypatch):
    before = saved.read_bytes()
    with pytest.raises(Fault, match="is not a Famulus archive"):
        await do(back_up, app, app.home / "context/about.md")
    with pytest.raises(Fault, match="no data yet"):
        await do(back_up, second, saved)

    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(archive.Writer, "add_file", full)
    with pytest.raises(Fault, match="No space left"):
        await do(back_up, app, saved)
    assert saved.read_bytes() == before and not [*saved.parent.glob(".draft-*")]


def test_memory_does_not_grow_with_the_home(app, saved, second):
    app.variables["BACKUP_ENCRYPTION_KEY"] = second.variables["BACKUP_ENCRYPTION_KEY"] = "a passphrase"
    alter(app, *[files.insert().values(event=1, name="f", media_type="image/png", content=bytes(400_000))] * 60)
    tracemalloc.start()
    try:
        back_up(Config(app.variables), saved)
        restore(Config(second.variables), saved)
        assert tracemalloc.get_traced_memory()[1] < 16_000_000
    finally:
        tracemalloc.stop()


async def test_export_writes_plain_files_and_no_secrets(each_database, app, saved, tmp_path):
    app.write(".env", "KILO_API_KEY=never-exported")
    await do(export, app, folder := tmp_path / "export")
    assert SAID in next(folder.glob("conversations/*-main.md")).read_text()
    assert SAID in [json.loads(line)["text"] for line in (folder / "tables/events.jsonl").read_bytes().splitlines()]
    assert (folder / "attachments/1-pot.png").read_bytes() == PICTURE
    assert all(text in (folder / "memory.md").read_text() for text in ("Keeps bees", "Thursday"))
    assert (folder / "home/context/about.md").exists() and app.files_holding("never-exported") == [app.home / ".env"]
    with pytest.raises(Fault, match="not an empty folder"):
        await do(export, app, folder)
