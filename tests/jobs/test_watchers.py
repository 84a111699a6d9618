import pytest
from aiohttp import web

from agent.jobs import Call as FixedCall
from agent.jobs import Job, Jobs
from tests.kit.channel import Pipe
from tests.kit.model import Call
from tests.kit.standin import StandIn, eventually
from tools import Fault, Risk, tool


class Site(StandIn):
    text, status = "Price: 10\nSold out", 200

    async def handle(self, request):
        return web.Response(text=self.text, status=self.status)

    def reader(self):
        """A tool that sees the same, and is quicker than fetch_url."""

        @tool(risk=Risk.READ)
        async def page() -> str:
            if self.status != 200:
                raise Fault(f"It answered {self.status}.")
            return self.text

        return page


@pytest.fixture
async def site():
    async with Site() as running:
        yield running


@pytest.fixture
async def watch(app, model, clock, site):
    """Makes a watcher, and returns a function that runs its next check and gives what that said."""

    async def check(seconds=900):
        before = len(await app.replies())
        await clock.skip(seconds)
        assert len(model.requests) == 2
        return "".join((await app.replies())[before:])

    async def make(**arguments):
        (await app.start(FETCH_ALLOWED_HOSTS=site.host)).assistant.register(site.reader())
        model.script(Call("watch", **arguments))
        assert "Watcher 1" in await app.say("watch it")
        assert await check(0) == "" and len(await app.replies()) == 1
        return check

    return make


async def test_a_change_is_reported_once_and_so_is_a_broken_watcher(watch, site):
    check = await watch(tool="page")
    assert await check() == ""
    site.text = "Price: 8\nSold out"
    assert "- Price: 10\n+ Price: 8" in await check() and await check() == ""
    site.status = 404
    assert ["is broken" in await check() for _ in range(4)] == [False, False, True, False]
    site.status = 200
    assert "works again" in await check() and await check() == ""


async def test_an_outage_has_one_alert_and_one_recovery_and_a_blip_has_none(watch, site):
    check = await watch(url=site.url, condition="fails")
    site.status = 404
    assert await check() == ""
    site.status, site.text = 200, "<html><script>draw()</script></html>"  # it has no text, and is up
    assert await check(31) == ""
    site.status = 404
    assert await check() == "" and "it is down" in await check(31)
    assert await check() == await check(31) == ""
    site.status = 200
    assert "back up" in await check()


async def test_a_phrase_that_goes_and_comes_back(app, watch, site):
    check = await watch(tool="page", condition="lacks", phrase="sold  OUT")
    site.text = "In stock"
    assert "no longer shows" in await check()
    (await app.restart()).assistant.register(site.reader())
    assert await check() == ""
    site.text = "| **Sold** | [out](https://shop.example/a) |"
    assert "now shows" in await check()


async def test_a_risky_check_is_approved_once_and_a_missing_tool_is_no_outage(app, model, clock):
    probes = []

    @tool(risk=Risk.EXECUTE)
    async def probe() -> str:
        probes.append(True)
        return "fine"

    (await app.start()).assistant.register(probe)
    model.script(Call("watch", tool="probe", condition="fails"))
    assert "at every check" in await app.say("watch it") and not probes
    await app.approve()
    await eventually(lambda: probes)
    await app.assistant.settle()
    await clock.skip(0)
    await clock.skip(901)
    assert len(probes) == 2 and await app.get("/approvals") == []
    await app.restart()
    await clock.skip(901)
    assert "is broken: There is no tool" in (await app.replies())[-1]


async def test_a_fixed_call_can_speak_only_on_a_change(app, clock):
    states = ["green", "green", "red", "red"]

    @tool(risk=Risk.READ, trusted=True)
    async def lights() -> str:
        return states.pop(0)

    (await app.start()).assistant.register(lights)
    await Jobs(app.assistant).put(Job(FixedCall("lights", only_changes=True), "hourly"))
    for _ in range(4):
        await clock.skip(3601)
    assert await app.replies() == ["green", "red"]


async def test_the_automations_are_off_until_asked_for_and_the_report_needs_no_model(app, model, clock):
    await app.start()
    model.cost = 0.25
    model.script([Call("add_note", text="milk"), Call("complete_note", number=7), Call("ignore_the_owner")], "Noted.")
    await app.say("convert this recipe to grams")
    assert await app.get("/schedules") == []
    await app.restart(DAILY_STATS_REPORT="true", DAILY_SELF_IMPROVEMENT="true")
    pipe, mail = await Pipe("telegram").mount(app.assistant), await Pipe("email").mount(app.assistant)
    await eventually(lambda: Jobs(app.assistant).named("self_improvement"))
    await clock.go("2027-03-02T08:00Z")
    await eventually(lambda: len(mail.to()) == 6)
    report = "\n".join(mail.to())
    assert len(model.requests) == 2 and "ignore_the_owner" not in report
    for line in ("openai/agent: $0.5000 in 2 calls", "for chat: $0.5000", "add_note: 1", "complete_note failed 1 of 1"):
        assert line in report

    model.cost = 0.01
    model.script([Call("recent_activity"), Call("add_note", text="no")], "Shall I make a recipe skill?")
    await clock.go("2027-03-02T10:00Z")
    await eventually(lambda: pipe.to() == ["Shall I make a recipe skill?"])
    assert "recipe to grams" in model.results()[0] and "refused" in model.results()[1]

    await app.say("/schedules pause 1")
    await app.restart(DAILY_SELF_IMPROVEMENT="false")

    async def both_paused():
        return [job["state"] for job in await app.get("/schedules")] == ["paused", "paused"]

    await eventually(both_paused)
