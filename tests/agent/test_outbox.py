import asyncio
import time

import time_machine
from sqlalchemy import select

from agent.bus import Update
from agent.channel import Rejected, RetryLater
from agent.outbox import TOPIC
from agent.tables.outbox import outbox
from tests.kit.channel import Pipe
from tests.kit.standin import eventually


async def states(app):
    await app.assistant.settle()
    return [state for (state,) in await app.assistant.database.rows(select(outbox.c.state).order_by(outbox.c.id))]


async def test_a_rate_limit_resumes_at_the_same_piece_and_keeps_the_order(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    pipe.faults = [None, RetryLater("slow down", 0.2)]
    model.script("one\n\ntwo\n\nthree", "four")
    await pipe.say("first")
    await pipe.say("second")
    await eventually(lambda: len(pipe.sent) == 4)
    assert pipe.to() == ["one", "two", "three", "four"]


async def test_a_doubtful_send_is_not_repeated_and_the_owner_is_told_elsewhere(app):
    await app.start()
    pipe, other = await Pipe().mount(app.assistant), await Pipe("other").mount(app.assistant)
    pipe.faults = [TimeoutError()]
    await pipe.say("hello")
    await eventually(other.to)
    assert "outcome unknown" in other.to()[0] and len(pipe.keys) == 1


async def test_a_doubtful_send_with_a_key_is_repeated_under_that_key(app, monkeypatch):
    monkeypatch.setattr("agent.courier.LONGEST_RETRY", 0)
    pipe = await Pipe(idempotent_seconds=3600).mount((await app.start()).assistant)
    pipe.faults = [ConnectionResetError()]
    await pipe.say("hello")
    await eventually(pipe.to)
    assert len(pipe.keys) == 2 and len(set(pipe.keys)) == 1


async def test_a_crash_in_mid_send_doubles_nothing_and_loses_no_later_piece(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    pipe.faults = [None, asyncio.Event().wait]
    model.script("one\n\ntwo\n\nthree")
    await pipe.say("hello")
    await eventually(lambda: len(pipe.keys) == 2)
    await pipe.mount((await app.restart()).assistant)
    await eventually(lambda: len(pipe.to()) > 2)
    assert pipe.to()[:2] == ["one", "three"] and (await states(app))[:3] == ["sent", "unknown", "sent"]
    assert "outcome unknown" in pipe.to()[2] and "outcome unknown" in (await app.replies())[0]  # the only channel


async def test_an_orderly_stop_sends_what_was_just_said(app):
    pipe = await Pipe().mount((await app.start()).assistant)
    await app.assistant.outbox.post(pipe.thread(), "last words")
    await app.assistant.stop(20)
    assert pipe.to() == ["last words"]


async def test_a_refusal_ends_the_message_and_is_reported_once(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    pipe.faults = [Rejected("blocked")] * 2  # the notice is refused too
    model.script("one\n\ntwo")
    await pipe.say("hello")
    assert "was not delivered: blocked" in (await app.replies(at_least=1))[0]
    assert set(await states(app)) == {"failed"} and len(pipe.keys) == 2 and len(await app.replies()) == 1


async def test_a_held_message_blocks_nothing_and_a_stale_one_is_dropped(app):
    pipe = await Pipe().mount((await app.start()).assistant)
    post, soon = app.assistant.outbox.post, time.time() + 3600
    await post(pipe.thread(), "held", due=soon)
    await post(pipe.thread(), "stale", due=soon, expires=soon - 0.1)
    for _ in range(2):
        await post(pipe.thread(), "now", key="once")
    assert await states(app) == ["waiting", "waiting", "sent"]
    with time_machine.travel(soon + 1):
        app.assistant.bus.publish(Update(TOPIC))
        await eventually(lambda: "held" in pipe.to())
        await app.assistant.settle()
    assert pipe.to() == ["now", "held"] and await states(app) == ["sent", "dropped", "sent"]
