"""Finds what is due, makes its run, and hands the run's id to a worker. It sleeps until the next slot."""

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from sqlalchemy import Connection, func, select

from agent.dispatcher import Workers
from agent.jobs.job import TOPIC, UNDER_WAY, RunState
from agent.jobs.rows import add_run, change_run, move_job
from agent.jobs.runner import Runner
from agent.jobs.triggers import Trigger
from agent.jobs.zones import follow_zone
from agent.tables.jobs import jobs, runs

if TYPE_CHECKING:
    from agent.assistant import Assistant

BATCH = 100
LONGEST_SLEEP = 60  # the wall clock may jump, as after a laptop's sleep


class Scheduler:
    def __init__(self, assistant: "Assistant", concurrency: int) -> None:
        """`concurrency` bounds the runs that use a model. Reminders and fixed calls never queue behind them."""
        self._assistant = assistant
        self._database = assistant.database
        self._concurrency = concurrency
        self._zones = Workers[None](lambda _: follow_zone(assistant))  # beside the scheduler, which must stay on time

    async def run(self) -> None:
        workers = Workers[int](Runner(self._assistant).execute)
        try:
            await self._feed(self._assistant.dispatcher.share_run or workers.wake)
        finally:
            await self._zones.interrupt(None)
            await workers.close()

    async def _feed(self, hand_out: Callable[[int], None]) -> None:
        zone = None
        with self._assistant.bus.subscribe(TOPIC) as news:
            for (number,) in await self._database.rows(select(runs.c.id).where(runs.c.state.in_(UNDER_WAY))):
                hand_out(number)
            while True:
                now = time.time()
                for number in await self._start_due(now):
                    hand_out(number)
                if zone != (zone := self._assistant.settings.owner.timezone):
                    self._zones.wake(None)
                slot = select(func.min(jobs.c.next_run)).scalar_subquery()
                retry = select(func.min(runs.c.due)).where(runs.c.state == RunState.PENDING, runs.c.due > now)
                (coming,) = await self._database.rows(select(slot, retry.scalar_subquery()))
                await news.wait(min([LONGEST_SLEEP, *(at - time.time() for at in coming if at is not None)]))

    async def _start_due(self, now: float) -> list[int]:
        zone = self._assistant.settings.owner.timezone
        due = select(jobs.c.id, jobs.c.next_run, jobs.c.trigger).where(jobs.c.next_run <= now)
        slots = [
            (number, at, *await Trigger(**trigger).catch_up(at, now, zone))
            for number, at, trigger in await self._database.rows(due.order_by(jobs.c.next_run).limit(BATCH))
        ]

        def store(connection: Connection) -> list[int]:
            for number, at, slot, following in slots:
                if move_job(connection, number, at, following):
                    add_run(connection, number, slot, now)
            return self._admit(connection, now)

        return await self._database.write(store)

    def _admit(self, connection: Connection, now: float) -> list[int]:
        ready = select(runs.c.id).join(jobs).where(runs.c.state == RunState.PENDING, runs.c.due <= now)
        busy = select(func.count()).select_from(runs.join(jobs)).where(runs.c.state == RunState.RUNNING)
        room = max(self._concurrency - connection.execute(busy.where(jobs.c.uses_model)).scalar_one(), 0)
        tasks = ready.where(jobs.c.uses_model).order_by(jobs.c.priority, runs.c.id).limit(room)
        admitted = [
            *connection.scalars(ready.where(~jobs.c.uses_model).order_by(runs.c.id)),
            *connection.scalars(tasks),
        ]
        return [number for number in admitted if change_run(connection, number, state=RunState.RUNNING)]
