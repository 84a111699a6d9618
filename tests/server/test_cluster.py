import asyncio
import signal

import pytest

from agent.jobs import Job, Jobs, Task
from agent.threads import Thread
from tests.kit.app import InProcess, OwnProcess
from tests.kit.channel import Pipe
from tests.kit.model import HANG, Call
from tests.kit.postgres import Postgres
from tests.kit.standin import eventually
from tools import tool


@pytest.fixture
async def machine(tmp_path, model, postgres):
    """Starts one more machine, with a home of its own, on the same database."""
    shared, machines = postgres.new_database(), []

    async def start(kind=InProcess, url=shared, **variables):
        machines.append(new := kind(tmp_path / f"machine{len(machines)}", model, url))
        return await new.start(**variables)

    yield start
    for each in machines:
        await each.stop()
        await each.http.aclose()


async def test_turns_streams_and_stops_cross_machines(machine, model):
    one, two = await machine(), await machine()
    model.default = long = "é" * 30_000
    for n in range(6):
        updates = [update async for update in (one, two)[n % 2].assistant.stream(f"message {n}", f"t{n}")]
        assert "".join(update.text for update in updates if update.kind == "text") == updates[-1].text == long
    model.script(HANG)
    waiting = asyncio.create_task(one.say("think"))
    await eventually(lambda: len(model.requests) == 7)
    await two.say("/stop")
    assert await waiting == "Stopped." and await two.say("again") == long


async def test_a_paused_machine_is_replaced_and_writes_nothing_when_it_wakes(machine, model):
    answer = asyncio.Event()

    async def held(_):
        await answer.wait()
        return "from the paused one"

    model.script(held, "from the other")
    paused = await machine(OwnProcess)
    await paused.say("hello", async_mode=True)
    await eventually(lambda: model.requests)
    other = await machine()
    paused.process.send_signal(signal.SIGSTOP)
    answer.set()
    assert await other.replies(at_least=1) == ["from the other"]
    paused.process.send_signal(signal.SIGCONT)
    assert await paused.say("and now") == "ok"
    assert await other.replies() == ["from the other", "ok"]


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


async def test_an_unreachable_database_is_one_sentence(process, postgres):
    process.variables["FAMULUS_DATABASE_URL"] = (
        postgres.new_database().replace("famulus@", "famulus:hunter2hunter2@") + "x"
    )
    status, _, errors = await process.run("ask", "hi")
    assert status == 1 and "FAMULUS_DATABASE_URL" in errors and "hunter2" not in errors and errors.count("\n") == 1
