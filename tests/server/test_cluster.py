import asyncio
import re
import shlex
import signal
import threading
from contextlib import suppress

import psycopg
import pytest

from agent.forgetting import Forgetting
from agent.home import Home
from agent.jobs import Job, Jobs, Task
from agent.state import State
from agent.supervisor import cancel
from agent.threads import Thread
from memory import postgres as lanes
from memory.faults import Fault
from server import lock
from server.cluster import dispatcher, election, files, relay
from server.cluster.election import Election
from server.config import Config
from server.runtime import open_runtime
from tests.kit.app import ROOT, InProcess
from tests.kit.channel import Pipe
from tests.kit.model import HANG, Call
from tests.kit.postgres import Postgres
from tests.kit.standin import eventually
from tools import tool


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(election, "BEAT_SECONDS", 0.2)
    monkeypatch.setattr(dispatcher, "SWEEP_SECONDS", 0.2)
    monkeypatch.setattr(relay, "NUDGE_SECONDS", 0.3)


@pytest.fixture
def database_url(postgres):
    return postgres.new_database()


@pytest.fixture
async def machine(tmp_path, model, database_url):
    """Starts one more machine, with a home of its own, on the same database."""
    machines = []

    async def start(url=database_url, **variables):
        machines.append(new := InProcess(tmp_path / f"machine{len(machines)}", model, url))
        return await new.start(**variables)

    yield start
    for each in machines:
        await each.stop()
        await each.http.aclose()


async def test_turns_streams_and_stops_cross_machines(machine, model):
    one, two = await machine(), await machine()
    model.default = long = "é" * 10_000
    for n in range(4):
        updates = [update async for update in (one, two)[n % 2].assistant.stream(f"message {n}", f"t{n}")]
        assert "".join(update.text for update in updates if update.kind == "text") == updates[-1].text == long
    model.script(HANG)
    waiting = asyncio.create_task(one.say("think"))
    await eventually(lambda: len(model.requests) == 5)
    await two.say("/stop")
    assert await waiting == "Stopped." and await two.say("again") == long


async def test_a_paused_machine_is_replaced_and_writes_nothing_when_it_wakes(process, machine, model, monkeypatch):
    answer = asyncio.Event()

    async def held(_):
        await answer.wait()
        return "from the paused one"

    model.script(held, "from the other")
    (command,) = re.findall(r"```sh\n(.*)\n```", (ROOT / "docs/cluster.md").read_text())
    setting, _, *arguments = shlex.split(command.replace("0.0.0.0", "127.0.0.1"))
    url = process.variables[setting.partition("=")[0]]
    process.variables["FAMULUS_PORT"] = "0"
    async with await psycopg.AsyncConnection.connect(url, autocommit=True) as session:
        await session.execute("SELECT pg_advisory_lock(hashtextextended('sweep', 0))")  # kept for the other
        process.process = await process._spawn(*arguments)
        process.http.base_url = await eventually(lambda: lock.holder_address(process.home), 60)
        await process.say("hello", async_mode=True)
        await eventually(lambda: model.requests)
        other = await machine()
        process.process.send_signal(signal.SIGSTOP)
    answer.set()
    with monkeypatch.context() as patch:
        patch.setattr(dispatcher, "STALLED_SECONDS", 3)
        assert await other.replies(at_least=1) == ["from the other"]
    process.process.send_signal(signal.SIGCONT)
    assert await process.say("and now") == "ok"
    assert await other.replies() == ["from the other", "ok"]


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


async def test_a_passing_command_takes_only_its_own_turns(app, machine, model):
    model.script(HANG)
    server = await machine()
    await server.say("for a server", "theirs", async_mode=True)
    await eventually(lambda: model.requests)
    await server.stop()
    async with open_runtime(Config(app.variables)) as passing:
        assert await passing.assistant.ask("mine") == "ok"
        await passing.assistant.settle()
        assert await passing.assistant.threads.unanswered() == [("theirs", False)]
    assert await (await machine()).replies("theirs", 1) == ["ok"]


async def test_a_passing_command_runs_what_it_approves_with_no_server(app, machine, model):
    server = await machine()
    await server.say("The key is under the zq7741xkv", "other")
    await server.say("/forget zq7741xkv")
    await server.stop()
    assert (await app.run("ask", "/approve"))[0] == 0
    with psycopg.connect(app.variables["FAMULUS_DATABASE_URL"]) as connection:
        assert not connection.execute("SELECT FROM events WHERE text LIKE '%under the zq7741xkv%'").fetchall()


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


async def test_an_objective_outlives_its_machine(machine, model):
    model.script(HANG, "The result.")
    first = await machine()
    await Jobs(first.assistant).put(Job(Task("Think"), destination=Thread("main")))
    await eventually(lambda: model.requests)
    second = await machine()
    await first.stop()
    (reply,) = await second.replies(at_least=1)
    assert "The result." in reply


async def test_one_machine_listens_and_another_takes_over(machine):
    listening = []

    class Listener(Pipe):
        async def listen(self):
            listening.append(self)
            await asyncio.Event().wait()

    one = await machine()
    first = await Listener().mount(one.assistant)
    await eventually(lambda: listening)
    second = await Listener().mount((await machine()).assistant)
    await second.say("hello")
    await eventually(lambda: first.sent or second.sent)
    assert listening == [first] and first.to() + second.to() == ["ok"]
    await one.stop()
    await eventually(lambda: listening == [first, second])


async def test_files_settings_approvals_jobs_and_the_budget_are_shared(machine, model):
    ran = []

    @tool(trusted=True)
    def launch() -> None:
        ran.append(1)

    one, two = [await machine(MAX_DAILY_COST="1", FAMULUS_API_TOKEN="") for _ in range(2)]
    assert one.runtime.token == two.runtime.token
    for each in (one, two):
        each.http.headers["Authorization"] = f"Bearer {one.runtime.token}"
        each.assistant.register(launch)
    one.write("context/preferences.md", "Answer in haiku.")
    await one.say("/config AGENT_NAME=Wren")
    await eventually(
        lambda: two.assistant.settings.agent.name == "Wren" and two.assistant.home.read("context/preferences.md")
    )
    (two.home / "context/preferences.md").unlink()
    await eventually(lambda: not one.assistant.home.read("context/preferences.md"))

    model.cost = 0.6
    model.script(Call("launch"))
    await one.say("go")
    await two.approve()
    await two.replies(at_least=3)
    assert ran == [1] and "spending cap" in await one.say("more") and "spending cap" in await two.say("more")
    await two.say("/remind in 1s stretch", "reminders")
    assert (await one.replies("reminders", 2))[1:] == ["stretch"]


async def test_a_database_restart_is_only_a_pause(machine, model):
    with Postgres(durable=True) as server:
        only = await machine(url=server.new_database())

        async def crash(_):
            await asyncio.to_thread(server.crash)
            restarting.append(asyncio.create_task(asyncio.to_thread(server.start)))
            return "ok"

        restarting = []
        model.script(crash)
        assert [await only.say("first"), await only.say("second")] == await only.replies() == ["ok", "ok"]
        await only.stop()


async def test_an_unreachable_database_is_one_sentence(app, database_url):
    with pytest.raises(Fault, match="FAMULUS_DATABASE_URL") as caught:
        await app.start(FAMULUS_DATABASE_URL=database_url.replace("famulus@", "famulus:hunter2hunter2@") + "x")
    assert "hunter2" not in str(caught.value) and "\n" not in str(caught.value)
