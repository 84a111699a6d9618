import json

from agent.jobs import Jobs
from tests.kit.model import Call
from tests.kit.services import configure, use
from tests.kit.standin import eventually

GARDENER = "---\ndescription: plans the garden\n{}---\nYou know every perennial.\n"


async def test_a_file_adds_an_agent_at_once_and_a_broken_one_harms_no_other(app, model):
    await app.start()
    app.write("agents/Gardener.MD", "\ufeff" + GARDENER.format("").replace(": ", ":\xa0").replace("\n", "\r\n"))
    app.write("agents/broken.md", GARDENER.format("autonomy: wild\n"))
    listed = await app.say("/agents")
    assert (
        "**gardener**: plans the garden (supervised; no schedules)" in listed
        and "broken.md: autonomy is wrong" in listed
    )
    await app.say("/agent Gardener")
    await app.say("What shall I plant?")
    assert "every perennial" in model.prompt()
    await app.say("/agent main")
    await app.say("And now?")
    assert "every perennial" not in model.prompt() and "gardener (plans the garden)" in model.prompt()


async def test_a_file_needs_no_quotes_and_a_field_that_does_nothing_is_named(app):
    duty = "schedules:\n  - task: Tell me: what is ripe?\n    when: every 24h\n"
    app.write("agents/cook.md", f"---\nname: cook\ndescription: Use for: meals\ntools: Read\n{duty}---\nCook.")
    app.write("agents/README.md", "My agents")
    listed = await (await app.start()).say("/agents")
    assert "**cook**: Use for: meals (supervised; schedules off; `tools:` is ignored)" in listed
    assert "README" not in listed and "every 24h: Tell me: what is ripe?" in await app.say("/agents enable cook")


async def test_an_agent_keeps_to_its_packs_its_memory_and_its_autonomy(app, model):
    app.write("agents/gardener.md", GARDENER.format("packs: files\nmemory: own\nautonomy: autonomous\nrole: coding\n"))
    app.write("context/personal.md", "I live at Rose Cottage")
    await (await app.start()).say("The hedge is beech", "other")
    await app.say("/agent gardener")
    calls = [
        Call("write_file", path="plan", content="x"),
        Call("run_shell", command="true"),
        Call("recall", query="hedge"),
    ]
    (script := model["coding"]).script(calls)
    await app.say("What is the hedge?")
    assert [text[:5] for text in script.results()] == ["Wrote", "run_s", "recal"]
    assert "beech" not in script.prompt() and "Rose Cottage" not in script.prompt() and "list_files" in script.prompt(0)
    await configure(app, GARDENER_AGENT_AUTONOMY="Supervised")
    script.script(calls[0])
    assert "Approval 1" in await app.say("again")


async def test_the_assistant_hands_work_over_with_no_extra_call(app, model):
    def answer(request):
        return "Plant salvia." if "every perennial" in json.dumps(request) else "Asked."

    app.write("agents/gardener.md", GARDENER.format(""))
    model.script(Call("call_tool", name="hand_over", arguments={"agent": "gardener", "task": "Pick a plant"}))
    model.default = answer
    assert await (await app.start()).say("What shall I plant?") == (
        "Asked.\n\nThe gardener agent has it, as objective 1. Its result will be posted here."
    )
    assert any("Plant salvia." in text for text in await app.replies(at_least=2)) and len(model.requests) == 3


async def test_one_turn_hands_over_only_so_many_tasks(app, model):
    app.write("agents/gardener.md", GARDENER.format("role: coding\n"))
    model.script([Call("hand_over", agent="gardener", task=f"Bed {number}") for number in range(7)])
    assert (await (await app.start()).say("Plan every bed")).count("agent has it") == 5
    assert sum("at most 5 tasks" in result for result in model.results()) == 2


async def test_a_wrong_time_or_pack_is_named_and_holds_up_no_other_agent(app):
    duty = "schedules:\n  - when: {}\n    task: Look\n"
    await app.start()
    for name in ("early", "late"):
        app.write(f"agents/{name}.md", GARDENER.format(duty.format("every 24h")))
        await use(app, "enable_agent", agent=name, approved=True)

    app.write("agents/early.md", GARDENER.format("packs: fiels\n" + duty.format("whenever")))
    app.write("agents/late.md", GARDENER.format(duty.format("Off")))
    await app.restart()

    async def one_is_left():
        return len(await app.get("/schedules")) == 1

    await eventually(one_is_left)
    listed = await app.say("/agents")
    assert "The early agent has a wrong time" in listed and "there is no pack or tool fiels" in listed
    app.write("agents/late.md", GARDENER.format(duty.format("every 24h")))
    assert "0 of 1 schedules on; enable it again" in await app.say("/agents")

    new = {"name": "new", "description": "x", "instructions": "x", "schedules": [{"when": "whenever", "task": "x"}]}
    assert "wrong time" in (await use(app, "create_agent", **new)).text and not (app.home / "agents/new.md").exists()


async def test_schedules_and_grants_are_off_until_enabled_and_cannot_grow_unseen(app, model):
    duties = "grants: write_file:{}\nschedules:\n  - when: every 24h\n    task: Check the frost\n"
    plan = app.home / "workspace/plan"
    app.write("agents/gardener.md", GARDENER.format(duties.format(plan)))
    await (await app.start()).say("/agent gardener")
    assert await app.get("/schedules") == []
    question = await app.say("/agents enable gardener")
    assert "every 24h: Check the frost" in question and f"may use write_file on {plan}" in question
    await app.approve()
    await eventually(lambda: app.get("/schedules"))
    model.script(Call("write_file", path="plan", content="x"))
    assert await app.say("write the plan") == "ok" and plan.exists()

    app.write("agents/gardener.md", GARDENER.format(duties.format(f"{plan}2")))
    model.script(Call("write_file", path="plan2", content="x"))
    assert "Approval 2" in await (await app.restart()).say("write another")
    assert "wants new grants" in await app.say("/agents")
    (app.home / "agents/gardener.md").unlink()
    await app.restart()

    async def cancelled():
        return (await Jobs(app.assistant).named("agent:gardener:1")).state == "cancelled"

    await eventually(cancelled)


async def test_newagent_interviews_and_writes_the_file(app, model):
    model.script(
        "What shall it be called?",
        Call("create_agent", name="Wine Guide", description="wine", instructions="Pair well."),
    )
    assert await (await app.start()).say("/newagent wine") == "What shall it be called?"
    assert "/agent wine-guide" in await app.say("Wine Guide")
    await app.say("/agent wine-guide")
    await app.say("Fish?")
    assert "Pair well." in model.requests[-1]["messages"][0]["content"]


async def test_the_personality_is_a_setting(app, model):
    await (await app.start()).say("/config AGENT_PROFILE=Smith")
    await app.say("hi")
    assert "sardonic" in model.prompt()


async def test_the_example_pack_works_once_it_is_switched_on(app):
    app.write("config.yaml", "packs:\n  example:\n    enabled: true\n    greeting: Hej\n")
    assert await (await app.start()).say("/greet you") == "Hej, you!"
    await app.say("/agents enable example")
    await app.approve()
    (job,) = await eventually(lambda: app.get("/schedules"))
    await Jobs(app.assistant).run_now(job["id"])

    async def greeted():
        return "Hej, world!" in await app.replies()

    await eventually(greeted)
