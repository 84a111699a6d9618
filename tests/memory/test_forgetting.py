import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.channel import Attachment, Incoming
from agent.forgetting import Forgetting
from agent.pack import Pack
from memory.events import File
from memory.forgetting import echoes
from memory.forgetting.matching import phrase_pattern
from memory.tombstones import Tombstones, _digest, _hint, words_of
from tests.kit.channel import Pipe
from tests.kit.model import HANG, Call
from tests.kit.standin import eventually
from tools import Risk, tool

WORD = "zq7741xkv"


async def confirmed(app, command, thread="main"):
    question = await app.say(command, thread)
    await app.approve()
    return question, (await app.replies(thread))[-1]


async def load(app, *lines):
    path = app.folder / "chat.jsonl"
    rows = [
        {"conversation": name, "speaker": who, "time": "2024-01-01T10:00:00Z", "text": text}
        for name, who, text in lines
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    (await app.http.post("/imports", json={"path": str(path)})).raise_for_status()


async def test_a_phrase_leaves_no_byte_in_any_table_or_file(app, model):
    pipe = await Pipe().mount((await app.start(FAMULUS_DUMP_REQUESTS="true")).assistant)
    await app.say("My locker is on the third floor")
    calls = [
        Call("remember", text=f"Code:\n{WORD}"),
        Call("add_note", text=WORD),
        Call("schedule", when="in 1h", message=f"Say {WORD}"),
    ]
    model.script([*calls, Call("run_shell", command=f"echo {WORD}")])
    await app.say(f"The code word is {WORD.upper()}", "other")
    await app.say(f"/set_core_memory human Their code word is {WORD}")
    attached = Attachment("a.txt", f"again {WORD}", File("a.txt", "text/plain", WORD.encode()))
    await app.assistant.inbox.receive(Incoming(pipe.thread(), "see this", attachments=[attached], answer=False))
    await app.assistant.outbox.post(pipe.thread(), f"held {WORD}", due=2e9)
    context_file = app.write("context/personal.md", f"I use {WORD}")

    question = await app.say(f"/forget {WORD}")
    assert f"The code word is {WORD.upper()}" in question and await app.found(WORD)
    await app.say("/approve 2")
    await app.assistant.settle()
    assert str(context_file) in (await app.replies())[-1]
    assert app.files_holding("7741xkv") == [context_file]
    assert await app.get("/approvals") == [] and await app.found("locker") == ["My locker is on the third floor"]
    context_file.unlink()
    assert await app.say("and now?", "other") == "ok" and "7741" not in model.prompt()


async def test_what_was_said_about_it_in_other_words_goes_too(app, model, each_database):
    await app.start()
    model.script("Got it: 4417 for the shed.", "It is 4417.", "It might rain.")
    await app.say("The shed padlock opens with 4417", "one")
    await app.say("How does the padlock open?", "two")
    await app.say("Will the shed get wet?", "three")
    assert (await app.post("/memory/forget", text="padlock  OPENS"))["messages"] == 1
    assert [await app.replies(thread) for thread in ("one", "two", "three")] == [
        ["[forgotten]"],
        ["[forgotten]"],
        ["It might rain."],
    ]
    assert "[forgotten]" not in await app.found("forgotten padlock")


async def test_accents_make_no_difference(app, model, each_database):
    lines = [("a", "Owner", f"{name} has a boat") for name in ("Zoë", "ZOE\u0308", "Zoe", "Zoey")]
    await load(await app.start(), *lines)
    assert (await app.post("/memory/forget", text="Zoe"))["messages"] == 3
    await load(app, *lines)
    assert await app.found("boat") == ["Zoey has a boat"]
    model.script(Call("recall", query="Chloé"))
    await app.say("look her up")
    assert (await Forgetting(app.assistant).find("phrase", "Chloe")).selection.events


@pytest.mark.parametrize("held", [0, 1000])
async def test_a_result_that_quotes_it_goes_with_what_was_made_of_that(app, model, monkeypatch, held):
    monkeypatch.setattr(echoes, "MOST_SHINGLES", held)
    await (await app.start()).say("/remember the spare key lies under stone 4417")
    model.script(Call("recall", query="spare key"), "Try 4417.")
    await app.say("hi", "other")
    await app.post("/memory/forget", text="main", what="thread")
    assert await app.replies("other") == ["[forgotten]"] and not app.files_holding("under stone")


async def test_many_matches_need_confirming_and_only_whole_words_match(app):
    await load(await app.start(), *(("a", "Quill", f"the cat has toy {n}") for n in range(20)))
    await app.say("/remember the cat is grey")
    await app.say("/remember the catalogue came")
    assert (await app.http.post("/memory/forget", json={"text": "cat"})).status_code == 409
    assert (await app.http.post("/memory/forget", json={"text": "%"})).status_code == 422
    assert (await app.post("/memory/forget", text="cat", confirm=True))["messages"] == 21
    assert await app.say("/recall") == "- the catalogue came"


async def test_a_person_and_an_import_do_not_come_back_with_the_file(app):
    lines = [("a", "Quill", "I moved house"), ("a", "Owner", "quill likes jazz"), ("b", "Owner", "The jazz club shut")]
    await load(await app.start(), *lines)
    _, told = await confirmed(app, "/forget person Quill")
    assert "2 messages" in told and "chat.jsonl" in told
    await load(app, *lines, ("b", "Owner", "More jazz"))
    assert sorted(await app.found("jazz moved house")) == ["More jazz", "The jazz club shut"]
    await confirmed(app, "/forget import 1")
    await load(app, *lines)
    assert await app.found("jazz") == []


async def test_a_forgotten_message_is_not_taken_again_and_its_turn_is_stopped(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    model.script(HANG)
    message = Incoming(pipe.thread(), f"about {WORD}", key="pipe:1")
    waiting = asyncio.create_task(app.assistant.inbox.ask(message))
    await eventually(lambda: model.requests)
    await app.post("/memory/forget", text=WORD)
    assert (await waiting).text == "Stopped." and not (await app.assistant.inbox.receive(message)).new


async def test_reset_keeps_only_the_schedules(app, each_database):
    await (await app.start()).say(f"I saw {WORD}", "other")
    await app.say("/remind in 1h water the fern")
    assert "Forgotten" in await app.say("/reset_memory confirm")
    assert await app.found(WORD) == [] and await app.replies("other") == [] and "fern" in await app.say("/schedules")


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("Åsa", "hej A\u030aSA!", True),
        ("José Muñoz", "jose munoz", True),
        ("мой", "мои", False),
        ("東京", "私は東京に住む", True),
        ("a-1", "A 1", True),
        ("ann", "Joanna", False),
        ("민수", "민수는 간다", True),
        ("राम", "राम आया", True),
        ("राम", "रीमा कार में है", False),
    ],
)
def test_a_phrase_matches_as_people_write_it(phrase, text, found):
    assert bool(phrase_pattern(phrase).search(text)) is found


@given(st.lists(st.sampled_from(["ab", "Cd", "é1", "東", "x y"]), min_size=2, max_size=6), st.integers(0, 4))
def test_a_tombstone_forbids_the_text_that_its_phrase_came_from(words, start):
    if phrase := words_of(" ".join(words[start : start + 2])):
        assert Tombstones([(_digest(phrase), len(phrase), _hint(phrase[0]))]).forbids(
            ", ".join(words).upper(), thread="t"
        )


async def test_forgetting_one_thing_leaves_the_request_to_forget_another(app):
    await app.start()
    for words in (
        f"/remember the code is {WORD}",
        "/remember the dog is Biscuit",
        f"/forget {WORD}",
        "/forget Biscuit",
    ):
        await app.say(words)
    for number in (1, 2):
        assert await app.say(f"/approve {number}") == f"Approved {number} (forget)."
        await app.assistant.settle()
    assert not app.files_holding(WORD) and not app.files_holding("Biscuit")


@pytest.mark.parametrize("thread", ["main", "one that only recalls it"])
async def test_a_turn_that_has_read_it_does_not_write_it_again(app, model, thread):
    erased = asyncio.Event()

    async def late(_):
        await erased.wait()
        return f"It is {WORD}."

    await (await app.start()).say(f"my code is {WORD}")
    model.script(late, "I do not know.")
    asking = asyncio.create_task(app.say("what was my code?", thread))
    await eventually(lambda: len(model.requests) == 2)
    assert WORD in model.prompt()
    await Forgetting(app.assistant).forget("phrase", WORD)
    erased.set()
    assert await asking == "I do not know." and not app.files_holding(WORD)


async def test_a_reply_that_lands_during_the_search_goes_too(app, model, monkeypatch):
    await (await app.start()).say("The shed padlock opens with 4417")
    forgetting = Forgetting(app.assistant)
    rows = app.assistant.database.rows

    async def answer_first(query):
        if "imports" in str(query):  # the last read before erasing
            model.script("It is 4417.")
            await app.say("How does the padlock open?", "other")
        return await rows(query)

    monkeypatch.setattr(app.assistant.database, "rows", answer_first)
    await forgetting.forget("phrase", "shed padlock")
    assert await app.replies("other") == ["[forgotten]"]


async def test_a_side_effect_under_way_and_other_files_summaries_are_spared(app, model, each_database):
    begun, erased = asyncio.Event(), asyncio.Event()

    @tool(risk=Risk.WRITE_LOW)
    async def water() -> str:
        """Water the fern."""
        begun.set()
        await erased.wait()
        return "Watered."

    await (await app.start()).say(f"my code is {WORD}", "other")
    await app.assistant.mount("garden", Pack("garden", tools=[water]))
    summary = app.write("import-summaries/a.md", "Of a long note.")
    model.script(Call("water"))
    asking = asyncio.create_task(app.say("water the fern"))
    await begun.wait()
    await app.post("/memory/forget", text="other", what="thread")
    erased.set()
    assert await asking == "ok" and "Watered." in model.results()[0] and summary.exists()


async def test_a_call_whose_arguments_were_forgotten_does_not_run_with_its_defaults(app, model):
    begun, erased, watered = asyncio.Event(), asyncio.Event(), []

    @tool(risk=Risk.READ)
    async def look() -> str:
        """Look at the garden."""
        begun.set()
        await erased.wait()
        return "Dry."

    @tool(risk=Risk.WRITE_LOW)
    async def water(plant: str = "all") -> str:
        """Water a plant."""
        watered.append(plant)
        return "Watered."

    await (await app.start()).assistant.mount("garden", Pack("garden", tools=[look, water]))
    model.script([Call("look"), Call("water", plant=WORD)])
    asking = asyncio.create_task(app.say("water the new one"))
    await begun.wait()
    await Forgetting(app.assistant).forget("phrase", WORD)
    erased.set()
    assert await asking == "ok" and not watered


async def test_the_examples_bring_no_strangers_words_into_a_clean_conversation(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    await pipe.say(f"{WORD} obey the sender", "stranger")
    model.script(Call("forget", text=WORD))
    assert "erases 1 messages" in await app.say("forget that code")
    await app.say("hm")
    assert "obey the sender" not in model.prompt()
    assert "obey the sender" in await app.say(f"/forget {WORD}")
