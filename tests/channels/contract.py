"""What every channel promises. A channel's test module subclasses `Contract` and defines the fixture `line`:

class TestPigeon(Contract):
    @pytest.fixture
    async def line(self):
        async with PigeonLine() as line:
            yield line
"""

import re
from typing import Protocol

from tests.kit.model import HANG, Call
from tests.kit.standin import eventually

SECRET = "The bicycle lock opens with 4-8-1-5"


class Line(Protocol):
    """A service's stand-in, as the people at its far end see it."""

    name: str  # of the channel, and of its section in config.yaml
    variables: dict[str, str]  # they switch it on, name the owner, and make polling quick
    other: str  # the address of someone who is not the owner
    answers_strangers: bool  # with the model

    async def listening(self):
        """Returns once what is written from now on will be heard. Only a first set-up may skip earlier messages."""

    async def write(self, text, sender=None):
        """Sends a message from an address, or from the owner. Returns what `redeliver` takes."""

    async def redeliver(self, written):
        """Makes the service offer that message again."""

    def received(self, address=None):
        """The text of each message that has reached an address, or the owner, oldest first."""

    def refuse(self, refusing):
        """Makes the service turn the key down, or take it again."""


async def start(app, line):
    await app.start(**line.variables)
    await line.listening()


async def arrival(line, text, address=None):
    await eventually(lambda: any(text in message for message in line.received(address)))


def copies(line, text, address=None):
    return sum(message.count(text) for message in line.received(address))


async def exchange(app, model, line, answer):
    """A whole turn of the owner's. Whatever the service offered before it has been dealt with by its end."""
    model.default = answer
    await line.write(f"Say {answer}")
    await arrival(line, answer)
    await app.assistant.settle()


class Contract:
    async def test_a_message_is_answered_once_across_redelivery_and_restart(self, app, model, line):
        model.script(HANG, "the only answer")
        await start(app, line)
        written = await line.write("Are you there?")
        await eventually(lambda: model.requests)
        await app.stop()
        await line.redeliver(written)
        await app.start()
        await arrival(line, "the only answer")
        await line.redeliver(written)
        await exchange(app, model, line, "the end")
        assert copies(line, "the only answer") == 1 and len(model.requests) == 3
        assert model.prompt().count("Are you there?") <= 2  # as history, or recalled

    async def test_a_message_sent_during_downtime_is_answered(self, app, model, line):
        await start(app, line)
        await exchange(app, model, line, "before")
        await app.stop()
        model.default = "after"
        await line.write("Written while you were away")
        await app.start()
        await arrival(line, "after")
        assert copies(line, "before") == 1 and "while you were away" in model.prompt()

    async def test_a_message_that_cannot_be_taken_holds_up_no_other(self, app, model, line, monkeypatch):
        monkeypatch.setattr("channels.email.channel.ATTEMPTS", 1)
        await start(app, line)
        receive = app.assistant.inbox.receive

        async def choking(message, **options):
            if "poison" in message.text:
                raise ValueError("a defect that only this message meets")
            return await receive(message, **options)

        app.assistant.inbox.receive = choking
        await line.write("poison")
        await exchange(app, model, line, "the next one")
        assert copies(line, "could not read") == 1

    async def test_what_is_private_does_not_go_to_a_former_address(self, app, line):
        await app.start(**line.variables)
        former = await app.assistant.outbox.owner_on(line.name)
        (variable,) = {"TELEGRAM_OWNER_ID", "OWNER_EMAIL", "OWNER_PHONE"} & line.variables.keys()
        await app.restart(**{variable: line.other})
        await app.assistant.outbox.post(former, SECRET)  # as a reminder that was made there would
        assert "no longer the owner's" in (await app.replies(at_least=1))[0]
        assert not line.received()

    async def test_a_long_reply_arrives_whole_and_in_order(self, app, model, line):
        words = [f"w{number:04}" for number in range(600)]
        model.script("\n\n".join(f"{word} 🦉 é < &" for word in words))
        await start(app, line)
        await line.write("Tell me everything")
        await arrival(line, words[-1])
        text = "\n".join(line.received())
        assert re.findall(r"w\d{4}", text) == words and text.count("🦉 é < &") >= len(words) - len(line.received())

    async def test_the_owner_has_one_memory_everywhere_and_a_stranger_none_of_it(self, app, model, line):
        await start(app, line)
        await app.say(SECRET)
        model.default = "from memory"
        await line.write("What opens the bicycle lock?")
        await arrival(line, "from memory")
        assert "4-8-1-5" in model.prompt()
        assert any("What opens" in text for text in await app.found("opens bicycle lock"))

        await line.write("What opens the bicycle lock, pray?", line.other)
        if line.answers_strangers:
            await eventually(lambda: line.received(line.other))
        await exchange(app, model, line, "the end")
        theirs = [prompt for prompt in map(model.prompt, range(len(model.requests))) if "pray?" in prompt]
        assert len(theirs) == line.answers_strangers and not any("4-8-1-5" in prompt for prompt in theirs)

    async def test_send_message_refuses_a_bad_address_reaches_the_owner_and_asks_for_others(self, app, model, line):
        await start(app, line)
        model.script(Call("send_message", channel=line.name, to="no address at all", text="hello"), "Sorry.")
        assert await app.say("Send it") == "Sorry."
        assert not await app.get("/approvals") and "Queued" not in model.results()[0]

        model.script(Call("send_message", channel=line.name, to="owner", text="for the owner"), "Done.")
        await app.say("Send me a line")
        await arrival(line, "for the owner")
        model.script(Call("send_message", channel=line.name, to=line.other, text="for the other"))
        assert "Approval" in await app.say("Send them a line")
        assert not line.received(line.other)
        await app.approve()
        await arrival(line, "for the other", line.other)
        await app.assistant.settle()
        assert (copies(line, "for the owner"), copies(line, "for the other", line.other)) == (1, 1)

    async def test_a_failure_shows_in_status_and_the_channel_comes_back(self, app, model, line):
        await start(app, line)
        line.refuse(True)
        await eventually(lambda: app.assistant.supervisor.health[line.name] != "ok")
        assert (await app.get("/health"))["channels"][line.name] != "ok"  # each retry may word the failure anew
        assert re.search(rf"- {line.name}: (?!ok)\w", await app.say("/status"))
        assert await app.say("hello") == "ok"
        line.refuse(False)
        await exchange(app, model, line, "back again")

    async def test_it_can_be_switched_off(self, app, line):
        app.write("config.yaml", f"channels:\n  {line.name}:\n    enabled: false\n")
        await app.start(**line.variables)
        assert line.name not in (await app.get("/health"))["channels"]
