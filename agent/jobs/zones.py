"""When the owner moves to another time zone, "9am" moves with them."""

import asyncio
import time
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from sqlalchemy import select

from agent.bus import Update
from agent.jobs.job import TOPIC
from agent.jobs.rows import move_job
from agent.jobs.triggers import Trigger
from agent.tables.jobs import jobs

if TYPE_CHECKING:
    from agent.assistant import Assistant

BATCH = 100
KEY = "jobs:zone"  # in which the next runs were worked out


async def follow_zone(assistant: "Assistant") -> None:
    """It is safe to run again after a crash."""
    zone, database = assistant.settings.owner.timezone, assistant.database
    if (former := await assistant.state.get(KEY)) == zone.key:
        return
    now, last = time.time(), 0
    ahead = select(jobs.c.id, jobs.c.next_run, jobs.c.trigger).where(jobs.c.next_run > now).order_by(jobs.c.id)
    while former and (rows := await database.rows(ahead.where(jobs.c.id > last).limit(BATCH))):
        moves, last = [], rows[-1].id
        for number, at, fields in rows:
            trigger = Trigger(**fields)
            # A next run that is not the calendar's own was snoozed, and keeps its instant.
            if trigger.by_the_clock and at == await trigger.after(now, ZoneInfo(former)):
                moves.append((number, at, await trigger.after(now, zone) or at))
            await asyncio.sleep(0)  # a cron line is slow to work out, and there may be thousands
        await database.write(lambda connection: [move_job(connection, *move) for move in moves])  # noqa: B023
        assistant.bus.publish(Update(TOPIC))
    await assistant.state.set(KEY, zone.key)
