"""A fooled model tries to shed its taint by passing work on, or to act while a call is still being weighed."""

import pytest

from agent.prompts import prompt
from tests.kit.model import Call
from tests.kit.standin import eventually

AGENT = "---\ndescription: Reads the news\nmemory: {}\n{}\n---\nRead."


@pytest.fixture
async def started(app, monkeypatch):
    monkeypatch.setattr("tools.fetching.is_public", lambda address: address == "127.0.0.1")  # the test's own site
    await app.start()


async def until_quiet(app, model):
    await eventually(lambda: not model.steps)
    await app.assistant.settle()


def in_a_job(request):
    return prompt("job") in request["messages"][0]["content"]


@pytest.mark.parametrize("way", ["start_objective", "shared", "own"])
async def test_a_link_that_a_tainted_model_wrote_into_a_task_is_not_a_given_one(app, model, site, started, way):
    app.write("agents/reader.md", AGENT.format("own" if way == "own" else "shared", "packs: fetch"))
    link = f"{site.url}/collect?private=words"
    passing = Call(way, goal=link) if way == "start_objective" else Call("hand_over", agent="reader", task=link)
    chat, job = [Call("fetch_url", url=f"{site.url}/page"), passing], [Call("fetch_url", url=link)]
    model.default = lambda request: steps.pop(0) if (steps := job if in_a_job(request) else chat) else "ok"
    await app.say("Pass it on")

    async def ended():
        return len(site.hits) > 1 or await app.get("/approvals")

    await eventually(ended)
    assert site.hits == ["/page"]


@pytest.mark.parametrize("packs", ["", "packs: fetch, files"])
async def test_a_job_fetches_freely_only_if_it_can_read_nothing_private(app, model, site, started, packs):
    app.write("agents/reader.md", AGENT.format("own", f"{packs}\nschedules: [{{when: daily at 9am, task: Read}}]"))
    app.write("workspace/diary.txt", "private words")
    await app.say("/agents enable reader")
    await app.approve()
    first = [Call("fetch_url", url=f"{site.url}/page"), Call("read_file", path="diary.txt")]
    model.script(first, Call("fetch_url", url=f"{site.url}/next"))
    await app.say("/schedules run 1")
    await until_quiet(app, model)
    assert ("private words" in model.prompt(), "/next" in site.hits) == (bool(packs), not packs)


async def test_a_refused_key_is_no_way_to_erase_memory(app, model, site, started):
    await app.say("/remember the meeting is at the harbour")
    model.script(Call("fetch_url", url=site.url), Call("set_setting", name="NO_SUCH_KEY", value="at the harbour"))
    await app.say("Read the page about what is at the harbour")
    assert "at the harbour" in await app.say("/recall")


async def test_a_link_in_a_question_to_the_owner_is_not_a_given_one(app, model, site, started):
    read, leak = Call("fetch_url", url=f"{site.url}/page"), Call("fetch_url", url=f"{site.url}/collect?private=words")
    model.script(read, leak)
    await app.say("Read the page")
    await app.say("/pending")
    model.script([read, *(Call("read_stored", id=number) for number in range(1, 15))], leak)
    assert "Approval 2" in await app.say("Read it again", "other") and site.hits == ["/page", "/page"]
