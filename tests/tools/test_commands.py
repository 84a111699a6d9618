from itertools import product

from agent.policy import Who
from tests.kit.channel import Pipe
from tests.kit.model import Call


async def test_commands_need_no_model(app, model):
    await app.start()
    for name in (
        "start",
        "help",
        "help all",
        "status",
        "new",
        "context",
        "model",
        "usage",
        "recall",
        "notes",
        "verbose",
    ):
        assert await app.say(f"/{name}")
    assert "Did you mean /status?" in await app.say("/stauts")
    assert len(await app.say("/help")) < len(await app.say("/HELP@some_bot all"))
    assert not model.requests
    assert await app.say("/etc/hosts is broken") == "ok"


async def test_remember_takes_free_text_or_a_key_and_a_value(app):
    await app.start()
    for typed, key, kept in [
        ("default_repo /srv/app", "default_repo", "default_repo: /srv/app"),
        ("Wifi = two words", "wifi", "Wifi: two words"),
        ("colour blue", "colour", "colour: blue"),
        ("I like green tea", "tea", "I like green tea"),
    ]:
        await app.say(f"/remember {typed}")
        await app.say("/new")
        assert (await app.say("/recall")).splitlines()[-1] == f"- {kept}"
        assert kept in await app.say(f"/recall {key}")


async def test_a_key_keeps_its_newest_value(app):
    await (await app.start()).say("/remember editor vim")
    await app.say("/remember editor helix")
    assert await app.say("/recall editor") == "- editor: helix"


async def test_notes_are_added_listed_and_completed(app):
    await app.start()
    assert [await app.say(f"/notes {text}") for text in ("add buy lime", "call the vet")] == [
        "Added note 1.",
        "Added note 2.",
    ]
    assert await app.say("/notes done 1") == "Completed note 1."
    assert (await app.say("/notes"), await app.say("/notes done")) == ("- 2: call the vet", "- 1: buy lime")
    assert await app.say("/notes done 7") == "There is no note 7."


async def test_model_is_chosen_for_one_thread(app, model):
    await (await app.start()).say("/model openai/other")
    await app.say("hi")
    await app.say("hi", "elsewhere")
    await app.say("/model default")
    await app.say("hi")
    assert (len(model["other"].requests), len(model.requests)) == (1, 2)


async def test_context_shows_the_request_and_stores_nothing(app, model):
    await (await app.start()).say("The ladder is in the barn", "other")
    shown = await app.say("/context where is the ladder?")
    assert "in the barn" in shown and "[system]" in shown and len(model.requests) == 1
    assert await app.found("ladder") == ["The ladder is in the barn"]


async def test_the_audience_filters_recall_notes_and_stored_text(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    await app.say("The gift is a telescope")
    await app.say("/notes wrap the telescope")
    await pipe.say("My gift idea is socks", "guest", Who.MEMBER)
    await pipe.say("/new", "guest", Who.MEMBER)
    model.script(
        [Call("recall", query="gift"), Call("list_notes"), Call("complete_note", number=1), Call("read_stored", id=1)]
    )
    await pipe.say("Which gift?", "guest", Who.MEMBER)
    assert "socks" in model.prompt() and "telescope" not in model.prompt()
    assert "Only the owner" in await pipe.say("/context", "guest", Who.MEMBER)
    assert await app.say("/notes") == "- 1: wrap the telescope"


async def test_a_huge_command_is_answered(app):
    await app.start()
    for start, filler in product(("/remember ", "/notes done ", "/"), "_1"):
        answer = await app.say(f"{start}_{filler * 200_000}".replace(" _1", " 1"))
        assert "internal error" not in answer and len(answer) < 500, (start, filler)
