"""The guards must not nag: a day of ordinary use, under the default settings, costs one approval."""

import pytest

from agent.jobs import Jobs
from tests.kit.model import Call
from tests.kit.news import News, copywriter
from tests.kit.services import Service, keyless
from tests.kit.standin import eventually


@pytest.fixture
async def sources():
    async with News() as news, Service() as service:
        yield news, keyless(service) | news.variables


async def test_an_ordinary_day_costs_one_approval(world, model, sources):
    app, site, asked = world.app, world.site, []
    site.pages["/guide"] = "A guide to heat pumps. <a href='/prices'>Prices</a>"
    news, variables = sources
    await world.start(**variables, WEATHER_LOCATION="Porto")
    for agent in ("business", "wellbeing", "newsletter"):  # done once, before any such day
        await app.say(f"/agents enable {agent}")
        await app.approve()
    news.stock()
    model["fast"].default = lambda request: (
        copywriter(request) if request["messages"][-1]["content"][0] == "[" else "A calm day."
    )
    jobs = Jobs(app.assistant)
    for stored in await jobs.all():
        await jobs.run_now(stored.id)
    await eventually(lambda: news.discord and "A calm day." in "".join(world.telegram.received()), 60)

    async def say(words, *steps):
        model.script(*steps)
        reply = await app.say(words)
        await app.assistant.settle()
        assert not model.steps, reply
        asked.extend(each["tool"] for each in await app.get("/approvals"))

    await say("Good morning")
    await say("My passport runs out in May", Call("remember", text="The passport runs out in May"))
    await say("Every weekday at nine, tell me to stretch", Call("schedule", when="weekdays at 9am", message="Stretch"))
    await say("Read the guide", Call("fetch_url", url=f"{site.url}/guide"), Call("fetch_url", url=f"{site.url}/prices"))
    await say(
        "Note that", Call("load_tools", pack="notes"), Call("add_note", text="Compare heat pumps"), Call("list_notes")
    )
    await say("Remind me in an hour", Call("schedule", when="in 1h", message="Ring the installer"))
    await say("Research the grants", Call("web_search", query="heat pump grants"), Call("weather", place="Porto"))
    await say("Work out the saving", Call("run_python", code="print(1800 - 650)"))
    await say("Send that to my phone", Call("send_message", channel="telegram", to="owner", text="It saves 1150"))
    await say("When does my passport run out?", Call("recall", query="passport"))

    world.mail.deliver("installer@elsewhere.example", "Could we come on Tuesday?")
    await eventually(lambda: world.mail.sent)
    await say(
        "Tell them yes", Call("send_message", channel="email", to="installer@elsewhere.example", text="Tuesday suits.")
    )
    await app.approve()
    await eventually(lambda: any("Tuesday suits." in mail["text"] for mail in world.mail.sent))

    assert asked == ["send_message"] and site.hits == ["/guide", "/prices"]
    assert not [result for result in model.results() if "refused" in result or "Wrong" in result]
