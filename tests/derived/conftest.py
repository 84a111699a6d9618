import json
from itertools import count

import pytest

from memory import bookmarks
from memory.events import OWNER, Event, Kind
from tests.kit.model import Call
from tests.kit.standin import eventually


class Memory:
    """Famulus with quick extraction, and the means to tell it things and ask it."""

    def __init__(self, app, model):
        self.app, self.model, self.extractor = app, model, model["memory"]
        self.extractor.default = "NONE"
        self._threads = count()

    async def start(self, **variables):
        await self.app.start(**{"EXTRACTION_INTERVAL": "0.01", "OWNER_NAME": "Robin", **variables})
        self.assistant, self.database = self.app.assistant, self.app.assistant.database
        return self

    def answer(self, *claims):
        self.extractor.script("\n".join(json.dumps(claim) for claim in claims) or "NONE")

    async def read(self, *streams):
        """Waits until extraction has caught up, and has said so."""

        def done(connection):
            newest = bookmarks.newest_event(connection)
            return all(bookmarks.position(connection, stream) >= newest for stream in streams or ["live"])

        for _ in range(2):  # a pass moves its bookmark before it says so; the next begins only after that
            await self.app.say("/goal", "nudge")
            await eventually(lambda: self.database.read(done))

    async def say(self, text, *claims, thread="main"):
        self.answer(*claims)
        await self.app.say(text, thread)
        await self.read()

    async def add(self, text, *claims, kind=Kind.NOTE, audience=OWNER, untrusted=False, **fields):
        if claims:
            self.answer(*claims)
        thread = "@import:0f" if "import" in fields.get("data", ()) else "elsewhere"
        event = await self.assistant.log.append(Event(thread, kind, text, audience, untrusted, **fields))
        await self.read("live", "links")
        return event

    async def use(self, tool, **arguments):
        """What the model is told when it calls a tool."""
        self.model.script(Call(tool, **arguments))
        await self.app.say("ok", f"tool-{next(self._threads)}")
        return self.model.results()[-1]

    async def system(self, thread="main"):
        await self.app.say("hi", thread)
        return self.model.requests[-1]["messages"][0]["content"]

    @staticmethod
    def fact(subject, relation, object, quote, **more):
        return {"subject": subject, "relation": relation, "object": object, "quote": quote, **more}


@pytest.fixture
def memory(app, model):
    return Memory(app, model)
