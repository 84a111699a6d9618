import asyncio
import resource
import sqlite3

import psutil
import pytest

from agent.api import ApiFault
from agent.channel import Attachment, Incoming
from agent.dispatcher import Workers
from agent.journal import Journal, Replaced
from agent.local_dispatcher import LocalDispatcher
from agent.threads import Thread
from memory.events import File
from tests.kit.model import HANG, Call
from tests.kit.standin import eventually
from tools import Risk, tool


async def test_accepted_messages_are_answered_once_after_kill_9(process, app, model):
    model.default = HANG
    await process.start()
    for n in range(10):
        await process.say(f"message {n}", f"t{n}", async_mode=True)
    await process.stop()
    model.default = lambda request: request["messages"][-1]["content"][-9:].upper()
    await app.start()  # in the same home
    assert [await app.replies(f"t{n}", 1) for n in range(10)] == [[f"MESSAGE {n}"] for n in range(10)]


async def test_after_a_crash_reads_run_again_and_side_effects_do_not(app, model):
    runs, alive = [], asyncio.Event()

    @tool(risk=Risk.WRITE_LOW, trusted=True)
    async def pay(n: int) -> str:
        runs.append(f"pay {n}")
        await alive.wait()
        return "paid"

    @tool(risk=Risk.READ, trusted=True)
    async def look() -> str:
        runs.append("look")
        await alive.wait()
        return "seen"

    async def boot():
        await app.restart()
        app.assistant.register(pay)
        app.assistant.register(look)

    await boot()
    model.script([Call("look"), Call("pay", n=1), Call("pay", n=2)], "Done.")
    await app.say("go", async_mode=True)
    await eventually(lambda: runs == ["look"])
    await boot()
    await eventually(lambda: runs == ["look", "look"])
    alive.set()
    alive.clear()
    await eventually(lambda: "pay 1" in runs)
    await boot()
    alive.set()
    (reply,) = await app.replies(at_least=1)
    assert runs == ["look", "look", "pay 1", "pay 2"]
    assert reply.startswith("Done.\n\nOutcome unknown: pay may or may not")
    assert [result[:15] for result in model.results()] == ["seen", "Outcome unknown", "paid"]


async def test_a_write_that_its_service_never_answers_is_reported_as_unknown(app, model):
    @tool(risk=Risk.WRITE_LOW)
    def order() -> None:
        raise ApiFault("The shop did not answer.")

    (await app.start()).assistant.register(order)
    model.script(Call("order"))
    assert "Outcome unknown: order may or may not" in await app.say("go")


async def test_a_message_that_crashes_every_start_is_given_up(app, model, monkeypatch):
    monkeypatch.setattr(LocalDispatcher, "close", Workers.close)  # a crash leaves no word that the stop was orderly
    model.default = HANG
    await (await app.start()).say("poison", async_mode=True)
    for calls in range(1, 5):
        await eventually(lambda calls=calls: len(model.requests) == calls)
        await app.restart()
    assert "3 restarts without progress" in (await app.replies(at_least=1))[0]
    model.default = "fine"
    assert await app.say("hello") == "fine"


async def test_orderly_restarts_do_not_count_against_a_message(app, model):
    model.script(*[HANG] * 5)
    await (await app.start()).say("slow", async_mode=True)
    for calls in range(1, 6):
        await eventually(lambda calls=calls: len(model.requests) == calls)
        await app.restart()
    assert await app.replies(at_least=1) == ["ok"]


async def test_sigterm_lets_a_turn_end_and_keeps_what_cannot(process, app, model):
    async def slowly(_):
        await eventually(lambda: len(model.requests) == 2)
        process.process.terminate()
        await asyncio.sleep(0.3)
        return "just in time"

    process.write("config.yaml", "limits:\n  stop_seconds: 2\n")
    model.script(slowly, HANG)
    await process.start()
    quick = asyncio.create_task(process.say("quick"))
    await eventually(lambda: model.requests)
    slow = await process.http.post("/message", json={"content": "slow", "thread_id": "slow"})
    assert (await quick, slow.status_code, await process.process.wait()) == ("just in time", 503, 0)
    assert "Traceback" not in process.output
    assert await (await app.start()).replies("slow", 1) == ["ok"]


async def test_a_replaced_turn_writes_nothing(app):
    assistant = (await app.start()).assistant
    await app.say("hello")
    stale = Journal(assistant, await assistant.threads.get("main"))
    await assistant.stop_turn("main")
    with pytest.raises(Replaced):
        await stale.add(stale.thread.event("reply", "ghost"))
    assert await app.replies() == ["ok"]


async def test_a_full_disk_is_named_and_loses_nothing(process, model):
    await process.start()
    server = psutil.Process(process.process.pid)

    def fill_the_disk(_):
        server.rlimit(resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        return "worth keeping"

    model.script(fill_the_disk)
    for content, promise in (("stored", "Your message is stored"), ("refused", "")):
        answer = await process.http.post("/message", json={"content": content})
        assert answer.status_code == 507 and "free some space" in answer.text and promise in answer.text
    server.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert await process.replies(at_least=1) == ["worth keeping"]
    assert len(model.requests) == 1
    await process.stop()
    assert sqlite3.connect(process.home / "famulus.db").execute("PRAGMA integrity_check").fetchone() == ("ok",)


async def test_photos_are_shown_once_and_then_kept_by_reference(app, model):
    photos = [Attachment(f"{n}.jpg", file=File(f"{n}.jpg", "image/jpeg", bytes(3_000_000))) for n in range(5)]
    await (await app.start()).assistant.inbox.ask(Incoming(Thread("main"), "look", attachments=photos))
    assert model.prompt().count("data:image/jpeg;base64") == 5
    await app.say("hello")
    assert len(model.prompt()) < 8000 and "4.jpg" in model.prompt()
