import asyncio
import time

import pytest
import time_machine

from agent.ledger import Account, OverBudget
from tests.kit.channel import Pipe


async def test_the_cap_blocks_warns_once_and_outlives_a_restart_until_midnight(app, model):
    model.cost = 0.45
    with time_machine.travel("2031-05-05 06:00 +0000"):
        await app.start(MAX_DAILY_COST="1", OWNER_TIMEZONE="America/Los_Angeles")
        assert [await app.say(f"{n}", "work") for n in range(3)] == ["ok"] * 3
        await app.restart()
        assert "spending cap of $1.00" in await app.say("more", "work") and len(model.requests) == 3
        assert [text[:27] for text in await app.replies("main")] == ["I have spent $0.90 of today"]
        assert await app.say("/notes add commands still work") == "Added note 1."
        with time_machine.travel(time.time() + 3700):
            assert await app.say("tomorrow", "work") == "ok"


async def test_calls_in_flight_count(app, model):
    async def slowly(_):
        await asyncio.sleep(0.05)
        return "ok"

    model.cost, model.default = 0.2, slowly
    await app.start(MAX_DAILY_COST="1")
    answers = await asyncio.gather(*(app.say("hi", f"t{n}") for n in range(30)))
    assert answers.count("ok") == len(model.requests) == 5


async def test_background_work_stops_first(app, model):
    model.cost = 0.75
    await (await app.start(MAX_DAILY_COST="1")).say("hi")
    with pytest.raises(OverBudget, match="Background work is paused"):
        await app.assistant.models.write("fast", "", "x", Account("extraction"))
    assert await app.say("chat goes on") == "ok"


async def test_strangers_together_get_a_twentieth(app, model):
    model.cost = 0.3
    pipe = await Pipe().mount((await app.start(MAX_DAILY_COST="10")).assistant)
    answers = [await pipe.say("hi", f"stranger{n}") for n in range(4)]
    assert answers.count("ok") == 2 and "$" not in answers[-1]
    assert await app.say("hi") == "ok"
