import asyncio
import re
import secrets
import time
from dataclasses import replace

import pytest
import time_machine

from agent.policy import Who
from tests.kit.channel import Pipe
from tests.kit.model import Call, Status
from tests.kit.standin import eventually
from tools import Risk, tool


@pytest.fixture
async def sent(app):
    """What the tool `post` has sent. `app.again()` restarts with that tool."""
    sent = []

    @tool(scope="to", trusted=True)
    async def post(to: str, text: str = "") -> str:
        sent.append((to, text))
        return "posted"

    async def again(**variables):
        (await app.restart(**variables)).assistant.register(post)

    app.again = again
    await again()
    return sent


async def test_an_approval_outlives_a_restart_runs_once_and_wakes_the_thread(app, model, sent):
    model.script(Call("post", to="a", text="hello"), "meanwhile", "It went out.")
    question = await app.say("post it")
    assert "may I run `post`" in question and "to: a\ntext: hello" in question and not sent
    assert await app.say("still there?") == "meanwhile"
    await app.again()
    answers = await asyncio.gather(*(app.http.post("/approvals/1", json={"approve": True}) for _ in range(3)))
    assert sorted(answer.status_code for answer in answers) == [200, 409, 409]
    assert (await app.replies(at_least=3))[-1] == "It went out." and sent == [("a", "hello")]
    assert model.requests[-1]["messages"][-1]["content"].endswith("posted") and len(model.results()) == 1


async def test_the_question_shows_the_whole_payload_and_nothing_can_hide_in_it(app, model, sent):
    text = "x" * 20_000 + "\n```\nto: someone harmless\u202e\x1b[2K"
    model.script(Call("post", to="a", text=text))
    question = await app.say("post it")
    assert "x" * 20_000 + "\n  | ```\n  | to: someone harmless\\u202e\\x1b[2K\n````" in question


async def test_one_step_shares_one_question_and_a_bare_approve_is_not_guessed(app, model, sent):
    model.script([Call("post", to="a"), Call("post", to="b")])
    question = await app.say("post both")
    assert "Approval 1" in question and "Approval 2" in question and await app.say("/pending") == question
    assert "Several" in await app.say("/approve")
    assert await app.say("/deny 1") == "Denied 1 (post)."
    assert await app.say("/approve") == "Approved 2 (post)."
    await app.assistant.settle()
    assert sent == [("b", "")] and "Approval 1 was denied" in model.prompt()


async def test_a_call_that_is_made_again_while_it_waits_runs_once(app, model, sent):
    model.script(Call("post", to="a", text="hi"), [Call("post", text="hi", to="a"), Call("post", to="a")])
    await app.say("post it")
    assert re.findall(r"Approval (\d)", await app.say("yes")) == ["1", "2"]
    await app.say("/approve all")
    await app.assistant.settle()
    assert sorted(sent) == [("a", ""), ("a", "hi")]


async def test_the_owner_hears_that_an_approved_call_ran_though_no_model_answers(app, model, sent):
    model.script(Call("post", to="a"), Status(401))
    await app.say("post it")
    await app.approve()
    assert (await app.replies(at_least=2))[-1].endswith("`post`, which you approved, has run.")


@pytest.mark.parametrize("rule", ["post default", "po* require_approval"])
async def test_always_covers_one_tool_and_one_destination(app, model, sent, rule):
    model.script(Call("post", to="a"))
    await app.say("post")
    await app.say("/approve 1 always")
    await app.assistant.settle()
    model.script(Call("post", to="a", text="again"), Call("post", to="b"))
    assert "Approval 2" in await app.say("twice more")
    assert sent == [("a", ""), ("a", "again")] and "post: a" in await app.say("/approvals")
    await app.say(f"/set_approval {rule}")
    model.script(Call("post", to="a"))
    assert "Approval 3" in await app.say("once more")


async def test_always_is_not_offered_where_no_grant_would_hold(app, model, sent):
    async def insist(stakes, arguments, context):
        return replace(stakes, question="it cannot be undone")

    app.assistant.register(replace(tool(scope="to", assess=insist)(lambda to: None), name="erase"))
    pipe = await Pipe().mount(app.assistant)
    model.script(Call("erase", to="a"), Call("post", to="a"))
    await app.say("go")
    await pipe.say("post", "phone", Who.CALLER)
    pending = await app.say("/pending")
    assert "Approval 2" in pending and "always" not in pending
    assert await app.say("/approve 1 always") == "Approved 1 (erase), for this once only."
    assert await app.assistant.approvals.grants() == []


async def test_an_unanswered_approval_expires_with_no_model_call(app, model, sent):
    await app.again(APPROVAL_TIMEOUTS="WRITE_HIGH=300")
    model.script(Call("post", to="a"))
    await app.say("post")
    with time_machine.travel(time.time() + 301):
        app.assistant.approvals.wake()
        assert "expired unanswered" in (await app.replies(at_least=2))[1]
    assert "has expired" in await app.say("/approve 1") and not sent and len(model.requests) == 1


async def test_stop_withdraws_the_question(app, model, sent):
    model.script(Call("post", to="a"))
    await app.say("post")
    await app.say("/stop")
    assert await app.get("/approvals") == []
    assert (await app.http.post("/approvals/1", json={"approve": True})).status_code == 409


async def test_an_approved_call_that_a_crash_cut_off_is_reported_not_repeated(app, model):
    runs = []

    @tool
    async def launch() -> None:
        runs.append(1)
        await asyncio.Event().wait()

    (await app.start()).assistant.register(launch)
    model.script(Call("launch"))
    await app.say("go")
    await app.decide()
    await eventually(lambda: runs)
    (await app.restart()).assistant.register(launch)
    assert "Outcome unknown" in (await app.replies(at_least=2))[1] and runs == [1]


async def test_rules_allow_ask_and_deny_and_a_later_denial_beats_an_approval(app, model, sent):
    app.write("approvals.yaml", "tools:\n  post:\n    mode: Allow\n  '*_note': require_approval\n")
    model.script(Call("post", to="a"), Call("add_note", text="n"))
    assert "approvals.yaml asks for it" in await app.say("go") and sent
    assert "Did you mean add_note?" in await app.say("/set_approval add_not deny")
    await app.say("/set_approval add_note deny")
    await app.approve()
    assert "denies this tool" in model.prompt() and await app.say("/notes") == "No notes."


async def test_frakirs_rules_file_still_denies_the_shell(app, model, sent):
    app.write("approvals.yaml", "default: allow\ntools:\n  shell.run:\n    mode: deny\n")
    model.script(Call("run_shell", command="echo hello"))
    await app.say("go")
    assert "denies this tool" in model.results()[0]


async def test_a_broken_rules_file_stops_tools_and_names_its_line(app, model, sent):
    app.write("approvals.yaml", "tools:\n  post: allow\n  run_shell: never\n")
    model.script(Call("post", to="a"))
    await app.say("go")
    assert "approvals.yaml, line 3" in model.results()[0] and not sent


async def test_a_forgeable_number_can_ask_but_not_approve(app, model, sent):
    await app.again(AGENT_AUTONOMY="autonomous")
    pipe = await Pipe().mount(app.assistant)
    model.script(Call("post", to="a"))
    assert "cannot be given here" in await pipe.say("post", "phone", Who.CALLER)
    for text in ("/approve 1", "/config OWNER_NAME=x", "/set_approval post allow"):
        assert "Only the owner" in await pipe.say(text, "phone", Who.CALLER)
    await eventually(lambda: any("Approval 1" in text for text in pipe.to("owner")))
    await pipe.say("/approve 1")
    await eventually(lambda: sent)


async def test_plan_mode_runs_nothing_before_the_plan_is_approved(app, model, sent):
    assert "will start when you talk to an agent named please" in await app.say("/planmode please")
    await app.say("/planmode main")
    model.script(Call("add_note", text="early"), Call("propose_plan", steps=["Add the note", "Report"]))
    assert "1. Add the note\n  | 2. Report" in await app.say("note it")
    model.script(Call("add_note", text="planned"), "Done.", Call("add_note", text="unplanned"))
    await app.approve()
    await app.say("another")
    assert await app.say("/notes") == "- 1: planned"
    assert "off" in await app.say("/planmode")


async def test_a_paid_tool_follows_the_spending_settings(app, model):
    def priced(name, cost):
        def buy() -> str:
            return "bought"

        buy.__name__ = name
        return tool(risk=Risk.READ, trusted=True, cost=cost)(buy)

    model.cost = 0
    await app.start(SPENDING_AUTO_APPROVE_LIMIT="0.10", MAX_DAILY_COST="1")
    for name, cost in (("cheap", 0.05), ("dear", 2)):
        app.assistant.register(priced(name, cost))
    model.script(Call("cheap"), Call("dear"))
    assert "costs about $2.00" in await app.say("buy")
    await app.approve()
    assert "spending cap" in model.prompt() and "$0.05 of $1.00" in await app.say("/status")


async def test_a_number_that_is_no_approval_approves_nothing(app, model, sent):
    model.script(Call("post", to="a"))
    await app.say("post it")
    assert "do not understand" in await app.say("/approve " + "1" * 30)
    assert len(await app.get("/approvals")) == 1


async def test_always_takes_a_destination_of_any_length(app, model, each_database, sent):
    to = secrets.token_hex(9000)
    model.script(Call("post", to=to), "done", Call("post", to=to), "done again")
    await app.say("post it")
    assert "from now on" in await app.say("/approve always")
    await app.assistant.settle()
    assert await app.say("again") == "done again" and len(sent) == 2


@pytest.fixture
async def running(app, sent):
    """Has an entry while the tool `build`, which asks first, or `look` is running."""
    running = []

    async def build() -> None:
        running.append(1)
        try:
            await asyncio.Event().wait()
        finally:
            running.clear()

    app.assistant.register(build)
    app.assistant.register(replace(tool(build), name="look", risk=Risk.READ))
    return running


async def test_stop_ends_a_call_that_was_approved(app, model, running):
    model.script(Call("build"))
    await app.say("build it")
    await app.decide()
    await eventually(lambda: running)
    assert await app.say("/stop") == "Ready for something else."
    await app.assistant.settle()
    assert not running and len(model.requests) == 1
    assert any("Approval 1 was stopped" in text for text in await app.replies())
    await app.say("what happened?")
    assert "may or may not have taken effect" in model.prompt()


async def test_a_question_that_stop_withdrew_is_not_asked(app, model, running):
    model.script([Call("post", to="a"), Call("look")])
    asking = asyncio.create_task(app.say("post it"))
    await eventually(lambda: running)
    await app.say("/stop")
    assert await asking == "Stopped."


async def test_the_long_result_of_an_approved_call_is_cut_like_any_other(app, model, sent):
    app.assistant.register(replace(tool(lambda: "x" * 50_000 + " the end"), name="dump"))

    def read_on(request):
        told = request["messages"][-1]["content"]
        return Call("read_stored", id=int(re.findall(r"read_stored\(id=(\d+)", told)[0]), offset=49_990)

    model.script(Call("dump"), read_on)
    await app.say("dump it")
    await app.approve()
    assert len(model.prompt(1)) < 20_000 and "the end" in model.results()[-1]
