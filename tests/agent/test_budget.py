import asyncio
import time

import httpx
import pytest
import time_machine

from agent.api import ApiFault
from agent.ledger import Account, OverBudget
from tests.kit.channel import Pipe
from tests.kit.model import Call
from tools import Result, Risk, tool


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


@pytest.mark.parametrize(
    ("outcome", "spent"),
    [
        ("made", 0.5),
        (Result("made", cost=0.1), 0.1),
        (ApiFault("Refused.", httpx.Response(402)), 0),
        (ApiFault("Unreachable.", sent=False), 0),
        (ApiFault("No answer."), 0.5),
        (ApiFault("Broken.", httpx.Response(500)), 0.5),
    ],
)
async def test_a_paid_call_counts_for_what_it_may_have_cost(app, model, outcome, spent):
    @tool(risk=Risk.READ, cost=0.5)
    async def paint() -> str:
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    model.cost = 0
    (await app.start(SPENDING_AUTO_APPROVE_LIMIT="1")).assistant.register(paint)
    model.script(Call("paint"))
    await app.say("paint")
    assert sum((await app.assistant.ledger.spent_today()).values()) == pytest.approx(spent)


async def test_a_running_paid_call_counts_once(app, model):
    @tool(risk=Risk.READ, cost=0.6, seconds=2)
    async def paint() -> str:
        return await app.say("meanwhile", "other")

    model.cost = 0
    (await app.start(SPENDING_AUTO_APPROVE_LIMIT="1", MAX_DAILY_COST="1")).assistant.register(paint)
    model.script(Call("paint"), "chat goes on")
    await app.say("paint")
    assert "chat goes on" in model.results()[0]
