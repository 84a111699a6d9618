import time
from datetime import datetime

import pytest
import time_machine

from agent.bus import Update
from agent.jobs import Jobs
from agent.jobs.job import OPEN, TOPIC
from agent.outbox import TOPIC as OUTBOX
from tests.kit.standin import eventually


class Clock:
    """The wall clock. It starts on Monday 1 March 2027 at 12:00 UTC, and ticks."""

    def __init__(self, traveller, app):
        self._traveller, self._app = traveller, app

    def set(self, moment):
        self._traveller.move_to(datetime.fromisoformat(moment).timestamp() if isinstance(moment, str) else moment)

    async def go(self, moment):
        """Moves on, and waits for what is then due."""
        self.set(moment)
        for topic in (TOPIC, OUTBOX):
            self._app.assistant.bus.publish(Update(topic))
        await eventually(self._idle)

    async def skip(self, seconds):
        await self.go(time.time() + seconds)

    async def _idle(self):
        now = time.time()
        return not any(
            (each.next_run or now + 1) <= now
            or (each.last and each.last.state in OPEN and each.last.state != "waiting" and each.last.due <= now)
            for each in await Jobs(self._app.assistant).all()
        )


@pytest.fixture
def clock(app):
    with time_machine.travel(datetime.fromisoformat("2027-03-01T12:00Z").timestamp()) as traveller:
        yield Clock(traveller, app)
