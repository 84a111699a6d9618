"""The parts that several machines rest on, each against a real server that stalls or breaks."""

import asyncio
import threading
from contextlib import suppress

import psycopg
import pytest
from procrastinate.utils import cancel_and_capture_errors
from sqlalchemy import event

from agent.forgetting import Forgetting
from agent.home import Home
from agent.state import State
from agent.supervisor import cancel
from memory import postgres as lanes
from memory.faults import Fault
from server.cluster import election, files
from server.cluster.election import Election
from server.cluster.queue import Connector
from tests.kit.standin import eventually


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


async def test_a_writer_that_is_paused_in_a_batch_loses_the_lock_and_writes_once(database_url, monkeypatch):
    one, two = [await lanes.open_postgres(database_url) for _ in range(2)]
    paused, woken = threading.Event(), threading.Event()

    def batch():
        yield ("first",)
        paused.set()
        woken.wait(60)
        yield ("second",)

    def write(connection):
        with suppress(psycopg.OperationalError):  # the next statement meets it again
            connection.connection.cursor().executemany("INSERT INTO state VALUES (%s, '1')", batch())

    monkeypatch.setattr(lanes, "STALLED_SECONDS", 0.5)
    try:
        writing = one.write(write)
        await eventually(paused.is_set)
        await State(two).set("other", 1)
        assert [*await State(two).under("")] == ["other"]
        woken.set()
        await writing
        assert sorted(await State(two).under("")) == ["first", "other", "second"]
    finally:
        woken.set()
        await asyncio.gather(one.close(), two.close())


async def test_a_leader_that_goes_quiet_is_replaced(database_url, monkeypatch):
    monkeypatch.setattr(election, "BEAT_SECONDS", 0.2)
    quiet, other, leading = Election(database_url), Election(database_url), asyncio.Event()

    async def forever():
        leading.set()
        await asyncio.Event().wait()

    with monkeypatch.context() as patch:
        patch.setattr(election, "QUIET", "-c idle_session_timeout=2s")
        patch.setattr(election, "BEAT_SECONDS", 600)
        first = asyncio.create_task(quiet.lead("work", forever))
        await eventually(leading.is_set)
    assert await other.lead("work", lambda: asyncio.sleep(0, "done")) == "done"
    await cancel(first)
    await asyncio.gather(quiet.close(), other.close())


async def test_forgetting_clears_the_statistics_and_waits_for_a_backup_without_stopping_others(app, database_url):
    await app.start()
    await app.say("The key is under the zq7741xkv")
    sampled = "SELECT count(*) FROM pg_stats WHERE concat(most_common_vals, histogram_bounds) LIKE '%7741xkv%'"
    async with await psycopg.AsyncConnection.connect(database_url, autocommit=True) as backup:
        await backup.execute("ANALYZE events")
        assert await (await backup.execute(sampled)).fetchone() == (1,)
        await backup.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM events")
        forgetting = asyncio.create_task(Forgetting(app.assistant).forget("phrase", "zq7741xkv"))

        async def erased():
            return not await app.found("zq7741xkv")

        await eventually(erased)
        assert await app.say("still there?", "other") == "ok" and not forgetting.done()
        await backup.execute("COMMIT")
        await forgetting
        assert await (await backup.execute(sampled)).fetchone() == (0,)


async def test_no_edit_of_a_shared_file_is_lost(database_url, tmp_path, monkeypatch):
    database = await lanes.open_postgres(database_url)
    homes = [files.SharedHome(tmp_path / name, database) for name in ("one", "two")]
    try:
        for home in homes:
            await Home.write(home, "context/a.md", home.folder.name)
        await asyncio.gather(*(home.sync() for home in homes))
        assert len({home.read("context/a.md") for home in homes}) == 1
        assert {path.read_text() for path in tmp_path.glob("*/context/*")} == {"one", "two"}
        monkeypatch.setattr(files, "FILE_BYTES", 10)
        await homes[0].write("context/a.md", "too large to share")
        await homes[1].sync()
        assert homes[1].read("context/a.md")
        await homes[1].write("context/a.md", "small")
        await homes[0].sync()
        assert homes[0].read("context/a.md") == "too large to share"
    finally:
        await database.close()


async def test_the_queue_listens_again_after_a_break(database_url):
    await (connector := Connector(database_url)).open_async()
    heard = asyncio.Event()

    async def hear(**_):
        heard.set()

    async def told():
        await connector.execute_query_async("NOTIFY news")
        return heard.is_set()

    listening = asyncio.create_task(connector.listen_notify(hear, ["news"]))
    try:
        await eventually(told)
        with psycopg.connect(database_url.rpartition("/")[0] + "/postgres", autocommit=True) as server:
            name = database_url.rpartition("/")[2]
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            server.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN%news%'")
            await asyncio.sleep(0.3)  # for it to try again, and be refused
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        heard.clear()
        await eventually(told)
    finally:
        await cancel_and_capture_errors([listening])  # as its worker does, since one cancellation can be lost
        await connector.close_async()


@pytest.mark.parametrize("committed", [False, True])
async def test_a_write_whose_commit_got_no_answer_happens_once(database_url, committed):
    database, tries = await lanes.open_postgres(database_url), []

    def write(connection):
        connection.exec_driver_sql(f"INSERT INTO state VALUES ('try {len(tries)}', '1')")
        tries.append(1)

        @event.listens_for(connection, "commit", once=True)
        def cut(_):
            if len(tries) == 1:
                raw = connection.connection.driver_connection
                raw.commit() if committed else raw.rollback()
                with suppress(psycopg.OperationalError):
                    raw.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    try:
        await database.write(write)
        assert [*await State(database).under("try ")] == ["0" if committed else "1"]
    finally:
        await database.close()


async def test_the_options_in_the_url_hold_for_writers_as_for_readers(database_url):
    with psycopg.connect(database_url) as connection:
        connection.execute("CREATE SCHEMA own")
    joint = "&" if "?" in database_url else "?"
    database = await lanes.open_postgres(f"{database_url}{joint}options=-csearch_path%3Down")
    try:
        await State(database).set("kept", 1)
        assert await State(database).get("kept") == 1
    finally:
        await database.close()


async def test_an_unreachable_database_is_one_sentence(app, database_url):
    with pytest.raises(Fault, match="FAMULUS_DATABASE_URL") as caught:
        await app.start(FAMULUS_DATABASE_URL=database_url.replace("famulus@", "famulus:hunter2hunter2@") + "x")
    assert "hunter2" not in str(caught.value) and "\n" not in str(caught.value)
