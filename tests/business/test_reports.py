from tests.kit.channel import Pipe
from tests.kit.model import Call, Status
from tests.kit.office import count, letter, own_mailbox
from tests.kit.standin import eventually

PROJECTS = "# Projects\r\n## Shop\r\n- **Priority:** High\r\n## Shed\r\n- Priority: low\r\n"
PROJECTS += "<!--\n## Shed\nPriority: high\n-->"


async def test_the_briefing_and_the_review_come_once_enabled(app, model, service, caldav, mailhost, clock):
    await caldav.put("SUMMARY:Board|DTSTART:20270302T100000Z|DTEND:20270302T110000Z|RRULE:FREQ=WEEKLY")
    mailhost.deliver(letter("client@firm.example", "Urgent: contract"))
    app.write("context/projects.md", PROJECTS)
    await app.start(**caldav.variables, **own_mailbox(mailhost))
    pipe = await Pipe().mount(app.assistant)
    for command in ("/notes Ring the bank", "/notes File the return", "/notes done 2", "/goal Ship in March"):
        await pipe.say(command)
    assert not await app.get("/schedules")
    assert "weekdays at 7am: Morning briefing" in await pipe.say("/agents enable business")
    await pipe.say("/approve")
    await eventually(lambda: app.get("/schedules"))
    await app.assistant.settle()

    async def sent_at(moment):
        pipe.sent.clear()
        await clock.go(moment)
        return await eventually(lambda: "**Priorities**" in (text := "\n".join(pipe.to())) and text)

    model["fast"].script("Sign the contract first.")
    briefing = await sent_at("2027-03-02T07:00Z")
    for part in (
        "Tuesday 2 March**\nSign the contract first.",
        "Tue 2 Mar 10:00–11:00: Board",
        "Porto: rain, 8 to 14 °C, 70% chance of rain",
        "client@firm.example: Urgent: contract",
        "Ring the bank",
        "- Goal: Ship in March\n- Shop",
    ):
        assert part in briefing
    assert "Could not" not in briefing and "Shed" not in briefing and len(model["fast"].requests) == 1

    review = await sent_at("2027-03-05T16:00Z")
    assert "past week**\n- Tue 2 Mar" in review and "ahead**\n- Tue 9 Mar" in review and "File the return" in review
    assert not await app.get("/approvals") and not model.requests and count(mailhost, "INBOX", "UNSEEN") == 1


async def test_failed_sources_are_named_whatever_the_model_does(app, model, service):
    app.write("approvals.yaml", "list_notes: require_approval\n")
    service.routes["GET /v1/forecast"] = 500
    await app.start()
    await app.assistant.mount("calendar", None)
    model["fast"].script("All is well.\n\n```", Status(401))
    model.script(Call("morning_briefing"), "All is well.")

    replies = [await app.say(words) for words in ("/briefing", "/briefing", "How does today look?")]
    for reply in replies:
        failures = reply.partition("**Could not be read**\n")[2].splitlines()
        assert [line.split(":")[0] for line in failures] == ["- Calendar", "- Weather", "- Mail", "- Notes"]
        assert "MAILBOX_IMAP_HOST" in reply and "```" not in reply
    assert "No model was available" in replies[1] and "**Priorities**" in replies[1]
    assert not await app.get("/approvals")


async def test_with_no_key_the_agents_are_listed_with_what_they_need(app):
    await app.start()
    lines = {line.split("**")[1]: line for line in (await app.say("/agents")).splitlines() if "**" in line}
    assert "CALDAV_URL" in lines["business"] and "MAILBOX_IMAP_HOST" in lines["business"]
    assert "supervised" in lines["business"] and "schedules off" in lines["wellbeing"]
