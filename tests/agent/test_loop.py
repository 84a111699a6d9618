import asyncio
import json

import pytest

from agent.command import command
from agent.pack import Pack
from tests.kit.model import HANG, Call, Deltas, Status
from tests.kit.standin import eventually
from tools import Risk, tool

pytestmark = pytest.mark.usefixtures("each_database")


def newest_words(request):
    return [message for message in request["messages"] if message["role"] == "user"][-1]["content"]


async def test_a_fact_reaches_another_thread_once(app, model):
    await app.start()
    await app.say("The shed's padlock opens with 4417", "one")
    await app.say("How does the padlock open?", "two")
    assert "4417" in newest_words(model.requests[-1])
    assert newest_words(model.requests[-1]).endswith("How does the padlock open?")
    await app.say("The padlock, again?", "two")
    assert model.prompt().count("4417") == 1


async def test_each_request_extends_the_one_before(app, model):
    await app.start()
    await app.say("Owls hunt at night", "other")
    model.script(Call("recall", query="owls"), "They do.")
    for words in ("When do owls hunt?", "Thanks", "Bye"):
        await app.say(words)
    for before, after in zip(model.requests[1:], model.requests[2:], strict=False):
        assert before["tools"] == after["tools"]
        assert before["messages"] == after["messages"][: len(before["messages"])]


async def test_the_prompt_for_hi_is_small(app, model):
    await (await app.start()).say("hi")
    assert len(model.prompt()) < 6000


async def test_a_message_that_arrives_mid_turn_is_taken_between_steps(app, model):
    await app.start()
    second = []

    async def interrupted(_):
        second.append(asyncio.create_task(app.say("and make it blue")))
        await eventually(lambda: app.found("blue"))
        return Call("recall", query="paint")

    model.script(interrupted, "Blue it is.")
    assert [await app.say("paint the door"), await second[0]] == ["Blue it is."] * 2
    assert [message["role"] for message in model.requests[1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
        "user",
    ]


async def test_a_message_during_the_last_call_gets_its_own_turn_in_order(app, model):
    await app.start()

    async def interrupted(_):
        await app.say("second", async_mode=True)
        return "answer one"

    model.script(interrupted, "answer two")
    await app.say("first")
    assert await app.replies(at_least=2) == ["answer one", "answer two"]
    assert [m["content"].split("\n")[-1] for m in model.requests[1]["messages"][1:]] == [
        "first",
        "answer one",
        "second",
    ]


async def test_new_takes_its_place_in_the_queue(app, model):
    await app.start()

    async def interrupted(_):
        await app.say("/new", async_mode=True)
        await app.say("later", async_mode=True)
        return "old answer"

    model.script(interrupted)
    await app.say("earlier")
    await app.replies(at_least=3)
    assert len(model.requests[1]["messages"]) == 2
    assert await app.say("/new plan a trip") == "ok" and len(model.requests[2]["messages"]) == 2
    assert newest_words(model.requests[2]).endswith("\nplan a trip") and "0 messages" in await app.say("/status")


async def test_stop_ends_a_hanging_turn_and_answers_its_caller(app, model):
    await app.start()
    model.default = HANG  # a worker may take the turn up again before the stop is stored
    waiting = asyncio.create_task(app.say("think"))
    await eventually(lambda: model.requests)
    assert await app.say("/stop") == "Ready for something else."
    assert await waiting == "Stopped."
    assert await app.say("/stop") == "Nothing is running here."
    model.default = "ok"
    assert await app.say("next") == "ok"


@pytest.mark.parametrize("first", ["think", "/wait"])
async def test_stop_reaches_what_is_queued_behind_a_command(app, model, first):
    @command("wait", "Chat")
    async def wait(context, argument):
        await asyncio.Event().wait()

    await (await app.start()).assistant.mount("wait", Pack("wait", commands=[wait]))
    model.default = HANG
    for text in (first, "/remind in 5m tea", "and this", "/new", "and that"):
        await app.say(text, async_mode=True)
    await app.say("/stop")
    assert await app.replies() == ["Stopped. Not run: /remind, /new.", "Ready for something else."]
    assert (await app.get("/health"))["queues"]["messages"] == 0 and await app.get("/schedules") == []


async def test_stop_holds_against_a_turn_that_begins_while_it_works(app, model):
    assistant, model.default = (await app.start()).assistant, HANG
    withdraw = assistant.approvals.withdraw

    async def woken_meanwhile(thread):
        assistant.dispatcher.wake((thread, False))
        await eventually(lambda: len(model.requests) == 2)
        return await withdraw(thread)

    assistant.approvals.withdraw = woken_meanwhile
    await app.say("think", async_mode=True)
    await eventually(lambda: model.requests)
    await app.say("/stop")
    model.default = "ok"
    assert await app.say("next") == "ok" and (await app.replies())[0] == "Stopped."


async def test_forgetting_reaches_what_is_queued_behind_a_command(app, model):
    model.default = HANG
    await app.start()
    for queued in ("about the axolotl", "/remember the axolotl"):
        for text in ("think", "/new", queued):
            await app.say(text, async_mode=True)
        await app.post("/memory/forget", text="axolotl", confirm=True)
        assert "axolotl" not in json.dumps(await app.get("/threads/main"))


async def test_a_reset_does_not_stop_itself_for_a_message_behind_it(app, model):
    async def interrupted(_):
        await app.say("/reset_memory confirm", async_mode=True)
        await app.say("later", async_mode=True)
        return "old answer"

    model.script(interrupted, "new answer")
    await (await app.start()).say("earlier")
    await app.assistant.settle(20)
    told, answer = await app.replies()
    assert told.startswith("Forgotten") and answer == "new answer"


async def test_a_request_never_repeats_a_call_id_that_the_model_reused(app, model):
    def reusing(query):
        function = {"name": "recall", "arguments": json.dumps({"query": query})}
        return Deltas([{"tool_calls": [{"index": n, "id": f"call_{n}", "function": function}]} for n in range(2)])

    model.script(reusing("a"), reusing("b"), "one", reusing("c"), "two")
    await app.start()
    assert [await app.say("go"), await app.say("on")] == ["one", "two"]
    before, last = (request["messages"] for request in model.requests[-2:])
    ids = [call["id"] for message in last for call in message.get("tool_calls", ())]
    assert len(set(ids)) == 6 and ids[:2] == ["call_0", "call_1"] and last[: len(before)] == before


async def test_stop_during_a_tool_leaves_a_valid_history(app, model):
    started = asyncio.Event()

    @tool(risk=Risk.WRITE_LOW)
    async def dig() -> None:
        started.set()
        await asyncio.Event().wait()

    (await app.start()).assistant.register(dig)
    model.script(Call("dig"))
    await app.say("dig", async_mode=True)
    await started.wait()
    await app.say("/stop")
    await app.say("well?")
    assert "outcome is unknown" in model.results()[0]


async def test_reads_run_together_and_writes_in_order(app, model):
    meeting, order = asyncio.Barrier(3), []

    @tool(risk=Risk.READ, trusted=True)
    async def look(n: int) -> int:
        await meeting.wait()
        return n

    @tool(risk=Risk.WRITE_LOW, trusted=True)
    async def mark(n: int) -> None:
        await asyncio.sleep(0.02 / n)
        order.append(n)

    await app.start()
    app.assistant.register(look)
    app.assistant.register(mark)
    model.script([*(Call("look", n=n) for n in (1, 2, 3)), Call("mark", n=1), Call("mark", n=9)])
    await app.say("go")
    assert (model.results()[:3], order) == (["1", "2", "3"], [1, 9])


async def test_tools_load_on_demand(app, model):
    model.script(
        Call("load_tools", pack="notes"), Call("call_tool", name="add_note", arguments={"text": "oil the gate"})
    )
    await (await app.start()).say("note that")
    assert "add_note" not in model.prompt(0) and "notes (to-do list)" in model.prompt(0)
    assert "add_note" in model.results()[0] and model.results()[1] == "Added note 1."


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (Call("remember").raw('{"text": '), "not a valid JSON object"),
        (Call("remember").raw("[1]"), "not a valid JSON object"),
        (Call("remember", words="x"), "text: Field required"),
        (Call("no such/tool"), "no tool named"),
        (Call("call_tool", name="call_tool", arguments={"name": "x", "arguments": {}}), "another tool"),
    ],
)
async def test_a_broken_call_goes_back_to_the_model(app, model, call, told):
    model.script(call, "mended")
    assert await (await app.start()).say("go") == "mended"
    assert told in model.results()[0]


async def test_a_repeated_call_is_stopped_after_three(app, model):
    model.default = Call("recall", wrong=1)
    assert "same tool call 3 times" in await (await app.start()).say("go")
    assert len(model.requests) == 3


async def test_ever_new_failures_and_endless_steps_are_stopped(app, model):
    model.default = lambda request: Call("recall", wrong=len(request["messages"]))
    assert "all failed" in await (await app.start(MAX_STEPS="7")).say("go")
    assert len(model.requests) == 5
    model.default = lambda request: Call("recall", query=str(len(request["messages"])))
    assert "limit of 7 steps" in await app.say("go", "other")


async def test_a_long_result_is_cut_and_can_be_read_on(app, model):
    @tool(risk=Risk.READ, trusted=True)
    def long() -> str:
        return "a" * 9000 + "the end"

    def read_on(request):
        pointer = request["messages"][-1]["content"].rpartition("id=")[2]
        return Call("read_stored", id=int(pointer.partition(",")[0]), offset=8000)

    (await app.start()).assistant.register(long)
    model.script(Call("long"), read_on)
    await app.say("go")
    assert len(model.results()[0]) < 8100 and model.results()[1] == "a" * 1000 + "the end"


async def test_compaction_keeps_whole_turns_and_a_rolling_summary(app, model):
    app.write("config.yaml", "limits:\n  window_chars: 4000\nrecall:\n  automatic_chars: 0\n")
    model["fast"].default = lambda _: f"summary {len(model['fast'].requests)}"
    await app.start()
    await app.say("We settle on the green tiles.")
    for n in range(20):
        model.script([Call("recall", query=f"q{n}"), Call("list_notes")], "done")
        await app.say(f"entry {n} " + "filler " * 60)
    assert max(len(json.dumps(request["messages"][1:])) for request in model.requests) < 7000
    assert f"summary {len(model['fast'].requests)}" in model.prompt() and "green tiles" not in model.prompt()
    assert "summary 1" in model["fast"].prompt(1) and "green tiles" in model["fast"].prompt(0)
    assert 2 <= len(model["fast"].requests) <= 6
    assert (await app.found("which tiles"))[0] == "We settle on the green tiles."


async def test_compaction_spares_the_turn_that_is_being_followed_up(app, model):
    app.write("config.yaml", "limits:\n  window_chars: 4000\nrecall:\n  automatic_chars: 0\n")
    await app.start()
    model.script("old " * 600, draft := "Dear landlord, " + "words " * 300 + "Yours.")
    for words in ("Tell a story", "Draft a letter", "Shorten it"):
        await app.say(words)
    assert draft in model.prompt() and "old old" not in model.prompt()


async def test_a_thread_goes_on_when_no_summary_can_be_made(app, model):
    app.write("config.yaml", "limits:\n  window_chars: 2000\n")
    model["fast"].default = Status(400)
    await app.start()
    assert [await app.say(f"{n} " + "x" * 900) for n in range(6)] == ["ok"] * 6


async def test_an_overflow_shrinks_the_prompt_until_it_fits(app, model):
    def narrow(request):
        return Status(400, "context_length_exceeded") if len(json.dumps(request["messages"])) > 9000 else "fits"

    model.default = narrow
    await app.start()
    assert [await app.say("word " * size) for size in (1000, 1000, 100_000, 1)] == ["fits"] * 4


async def test_a_model_that_always_overflows_gets_a_plain_message(app, model):
    model.default = Status(400, "This model's maximum context length is 10 tokens")
    answer = await (await app.start()).http.post("/message", json={"content": "hi"})
    assert answer.status_code == 502 and "choose a larger model" in answer.json()["detail"]
