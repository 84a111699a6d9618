import asyncio

from agent.jobs import Call as FixedCall
from agent.jobs import Job, Jobs, Task
from tests.kit.channel import Pipe
from tests.kit.model import HANG, Call, Status
from tests.kit.standin import eventually
from tools import Risk, tool


async def start(app, goal, **more):
    return await Jobs(app.assistant).put(Job(Task(goal), source="objective", **more))


async def reaches(app, number, status):
    async def there():
        return (found := await app.get(f"/objectives/{number}"))["status"] == status and found

    return await eventually(there)


def in_chat(request):
    return "working on a task by yourself" not in request["messages"][0]["content"]


async def test_priority_orders_the_queue_and_cancelling_frees_its_place(app, model):
    await app.start(MAX_CONCURRENT_OBJECTIVES="1")
    model.script(HANG)
    await start(app, "endless")
    await eventually(lambda: model.requests)
    await start(app, "minor", priority=9)
    await start(app, "urgent", priority=1)
    assert "will read that" in await app.say("/jobs tell 3 and be brief")
    await app.say("/remind now reminders never queue")
    await eventually(lambda: app.get("/jobs/4/runs"))
    await Jobs(app.assistant).wait(4)
    assert [each["status"] for each in await app.get("/objectives")] == ["pending", "pending", "running"]
    await app.say("/cancel 1")
    await reaches(app, 2, "completed")
    assert [request["messages"][-1]["content"].split("\n", 1)[1][-20:] for request in model.requests[1:]] == [
        "urgent\n\nand be brief",
        "minor",
    ]
    assert (await app.get("/objectives/1"))["status"] == "cancelled"


async def test_it_survives_a_crash_and_reports_on_the_channel_that_it_named(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    model.script(Call("start_objective", goal="Compare pumps", channel="pipe"))
    model.default = lambda request: "Started." if in_chat(request) else HANG
    await app.say("research that")
    await eventually(lambda: len(model.requests) == 3)
    await app.stop()
    mounted = asyncio.Event()

    async def answer(request):
        await mounted.wait()
        return "The second."

    model.default = answer
    await pipe.mount((await app.start()).assistant)
    mounted.set()
    assert (await reaches(app, 1, "completed"))["result"] == "The second."
    await eventually(lambda: pipe.to() == ["Objective 1 (Compare pumps) is done.", "The second."])


async def test_snooze_passes_over_an_objectives_result(app, clock):
    await app.start()
    await app.say("/remind in 5m tea")
    await clock.skip(301)
    await start(app, "Find a pump")
    await reaches(app, 2, "completed")
    assert "Reminder 1 (tea) is set for Monday 1 March 2027, 17:00" in await app.say("/snooze until 5pm")


async def test_an_instruction_reaches_it_midway(app, model):
    await app.start()

    async def first(request):
        await app.post("/objectives/1/instructions", text="Only quiet ones")
        return "A loud one."

    model.script(first, "A quiet one.")
    await start(app, "Find a pump")
    assert (await reaches(app, 1, "completed"))["result"] == "A quiet one." and "Only quiet ones" in model.prompt()
    assert len(await app.replies()) == 1
    assert (await app.http.post("/objectives/1/instructions", json={"text": "late"})).status_code == 409
    await app.say("/jobs run 1")
    await eventually(lambda: len(model.requests) == 3)
    assert model.requests[2]["messages"][-1]["content"].endswith("Find a pump\n\nOnly quiet ones")


async def test_retries_back_off_and_go_on_from_the_work_that_was_done(app, model, clock):
    await app.start()
    model.script(Call("add_note", text="once"))
    model.default = Status(400)
    await start(app, "Tidy up", retries=2)
    await clock.skip(0)
    for seconds, attempts in ((20, 1), (11, 2), (100, 2)):
        await clock.skip(seconds)
        assert (await app.get("/objectives/1"))["last_run"]["attempts"] == attempts
    model.default = "Tidied."
    await clock.skip(21)
    assert await app.replies() == ["Objective 1 (Tidy up) is done.\n\nTidied."] and model.results() == ["Added note 1."]


async def test_a_budget_blocks_and_is_not_retried(app, model):
    await app.start()
    model.cost = 0.3
    model.script(*(Call("add_note", text=f"step {n}") for n in range(9)))
    await start(app, "Spend", budget=0.5, retries=3)
    assert "budget of $0.50" in (await reaches(app, 1, "failed"))["error"] and len(model.requests) == 2
    assert "budget" in (await app.replies())[0]


async def test_it_waits_for_approval_across_a_restart_and_holds_no_place(app, model):
    published = []

    @tool
    async def publish() -> str:
        published.append(True)
        return "Out."

    (await app.start(MAX_CONCURRENT_OBJECTIVES="1")).assistant.register(publish)
    model.script(Call("publish"), "Other work.", "Published.")
    await start(app, "Publish")
    await reaches(app, 1, "waiting")
    (await app.restart()).assistant.register(publish)
    await start(app, "Something else")
    await reaches(app, 2, "completed")
    await app.approve()
    assert (await reaches(app, 1, "completed"))["result"] == "Published." and published == [True]

    jobs = Jobs(app.assistant)
    for approve, outcome in ((True, "Out."), (False, "publish was not approved.")):
        made = await jobs.put(Job(FixedCall("publish")))
        await app.approve(approve=approve)
        assert (await jobs.wait(made.id)).last.outcome == outcome
    assert len(published) == 2


async def test_a_call_that_a_crash_interrupted_is_not_repeated(app):
    began = []

    @tool(risk=Risk.WRITE_LOW)
    async def pay() -> str:
        began.append(True)
        await asyncio.Event().wait()

    (await app.start()).assistant.register(pay)
    await Jobs(app.assistant).put(Job(FixedCall("pay"), retries=3))
    await eventually(lambda: began)
    (await app.restart()).assistant.register(pay)
    assert "Outcome unknown" in (await app.replies(at_least=1))[0] and len(began) == 1
