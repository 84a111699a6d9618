"""A home with a little of everything in it, and the check that all of it is there."""

from sqlalchemy import select

from memory.events import Event, File
from memory.tables import metadata
from memory.tables.log import files
from tests.kit.model import Call

WORD = "zq7741xkv"
SAID = f"The spare key is under the {WORD} pot, 鍵 🔑\u2028\\u0000"
PICTURE = bytes(range(256)) + WORD.encode()


async def live_in(app, model):
    await app.say(SAID)
    await app.say("/remember The bins go out on Thursday")
    await app.say("/set_core_memory human Keeps bees")
    model.script(Call("schedule", when="2099-01-01 09:00", message="Wind the clock"), "Scheduled.")
    await app.say("Remind me to wind the clock", "plans")
    event, picture = Event("photos", "attachment", "A picture", "owner", True), File("../pot.png", "image/png", PICTURE)
    await app.assistant.database.write(lambda connection: app.assistant.log.add(connection, event, [picture]))
    await app.assistant.state.set("counter", 7)
    await app.assistant.settle()


async def assert_whole(app):
    assert (await app.replies("plans"))[0].startswith("Scheduled.")
    assert any(SAID in text for text in await app.found("spare key"))
    assert any("Thursday" in text for text in await app.found("bins"))
    assert "Keeps bees" in await app.say("/core_memory")
    assert any((job["next_run"] or "").startswith("2099") for job in await app.get("/schedules"))
    assert await app.assistant.database.value(select(files.c.content)) == PICTURE
    assert await app.assistant.state.get("counter") == 7
    assert await app.say("The ladder is in the shed") == "ok"
    assert any("shed" in text for text in await app.found("ladder"))


def everything(connection):
    return {name: sorted(connection.execute(select(table)), key=repr) for name, table in metadata.tables.items()}
