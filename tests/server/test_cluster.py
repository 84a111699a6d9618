import asyncio
import re
import shlex
import signal
import threading

import psycopg
import pytest

from agent.jobs import Job, Jobs, Task
from agent.threads import Thread
from server import lock
from server.cluster import dispatcher, election, relay
from server.cluster.queue import SCHEMA
from server.config import Config
from server.runtime import open_runtime
from tests.kit.app import ROOT, InProcess
from tests.kit.channel import Pipe
from tests.kit.model import HANG, Call
from tests.kit.standin import eventually
from tools import tool

pytestmark = pytest.mark.slow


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

    async def start(**variables):
        machines.append(new := InProcess(tmp_path / f"machine{len(machines)}", model, database_url))
        return await new.start(**variables)

    yield start
    for each in machines:
        await each.stop()
        await each.http.aclose()


async def test_turns_streams_and_stops_cross_machines(machine, model, monkeypatch):
    monkeypatch.setattr(relay, "NUDGE_SECONDS", 600)  # a nudge may find the reply before its stream has arrived
    one, two = await machine(), await machine()
    model.default = long = "é" * 10_000
    for n in range(4):
        updates = [update async for update in (one, two)[n % 2].assistant.stream(f"message {n}", f"t{n}")]
        assert "".join(update.text for update in updates if update.kind == "text") == updates[-1].text == long
    model.default = HANG
    waiting = asyncio.create_task(one.say("think"))
    await eventually(lambda: len(model.requests) >= 5)
    await two.say("/stop")
    model.default = long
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
    await two.decide()
    await two.replies(at_least=3)
    assert ran == [1] and "spending cap" in await one.say("more") and "spending cap" in await two.say("more")
    await two.say("/remind in 1s stretch", "reminders")
    assert (await one.replies("reminders", 2))[1:] == ["stretch"]


async def test_a_database_restart_is_only_a_pause(machine, model, postgres, database_url):
    only, restarting, down = await machine(), [], threading.Event()
    async with await psycopg.AsyncConnection.connect(database_url, autocommit=True) as session:
        await session.execute("CHECKPOINT")  # or it would replay every earlier test

    def restart():
        postgres.crash()
        down.set()
        postgres.start()

    async def crash(_):  # this is cancelled if the turn notices first, so the restart must not depend on it
        restarting.append(asyncio.create_task(asyncio.to_thread(restart)))
        await eventually(down.is_set)
        return "ok"

    model.script(crash)
    assert [await only.say("first"), await only.say("second")] == await only.replies() == ["ok", "ok"]
    await restarting[0]


async def test_a_job_that_a_crash_brought_back_does_not_hold_its_thread(machine, database_url):
    """The queue's last commits may be undone, and a worker that was idle meanwhile sees no statement fail."""
    only = await machine()
    assert await only.say("first") == "ok"
    async with await psycopg.AsyncConnection.connect(database_url, autocommit=True) as session:

        async def rows(query, *values):
            return await (await session.execute(query, values or None)).fetchall()

        async def ended():
            return not await rows("SELECT id FROM procrastinate_jobs")

        await session.execute(f"SET search_path = {SCHEMA}")
        await eventually(ended)
        undone = """INSERT INTO procrastinate_jobs (queue_name, task_name, lock, status, worker_id)
            SELECT %s, 'turn', %s, 'doing', id FROM procrastinate_workers RETURNING id"""
        assert await rows(undone, *[dispatcher._lock(("main", False))] * 2)
        ours = "datname = current_database() AND query LIKE 'LISTEN %procrastinate%'"
        await eventually(lambda: rows(f"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE {ours}"))
    assert await asyncio.wait_for(only.say("second"), 40) == "ok"
