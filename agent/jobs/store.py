"""Makes, finds and steers jobs. It is a thin object over the database, so any pack can make its own."""

import hashlib
import re
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, TypeVar

import orjson
from sqlalchemy import ColumnElement, Connection, func, select

from agent import threads
from agent.bus import Update
from agent.context import Context
from agent.inbox import enqueue
from agent.jobs.job import (
    OPEN,
    TOPIC,
    Job,
    JobState,
    Run,
    RunState,
    Say,
    Stored,
    Task,
    WrongState,
    encode,
    run_id,
    thread_id,
)
from agent.jobs.rows import add_run, change_job, change_run, find_job, find_jobs, find_runs
from agent.jobs.times import parse_when
from agent.jobs.triggers import Trigger
from agent.tables.jobs import jobs, runs
from memory.database import Work
from memory.events import OWNER, Event, Kind, visible_to
from memory.faults import Fault
from memory.tables.log import events

if TYPE_CHECKING:
    from agent.assistant import Assistant

T = TypeVar("T")
LIVE = (JobState.ACTIVE, JobState.PAUSED)
IMMEDIATE = jobs.c.trigger["at"].as_float().is_(None) & jobs.c.trigger[("cron", 0)].as_string().is_(None)


class Jobs:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._database = assistant.database

    async def put(self, job: Job, *, enabled: bool | None = True) -> Stored:
        """Makes a job, or updates the one of that name. Enabling it approves its grants, so ask the owner first.

        With `enabled=None` a new job is paused, and an old one stays as it is unless it now wants more grants.
        A job that is put again unchanged keeps the owner's edits, and one that has run its course stays ended.
        """
        declared = _digest(job)
        stored = await self.named(job.name) if job.name else None
        if not stored or declared != await self._database.value(select(jobs.c.declared).where(jobs.c.id == stored.id)):
            trigger, first = await self.plan(job.when)
            stored = await self._write(lambda connection: self._store(connection, job, trigger, first, enabled))
        if enabled and stored.state is not JobState.ACTIVE:
            trigger, zone = stored.trigger, self._assistant.settings.owner.timezone
            if stored.state in LIVE or (trigger.recurring and await trigger.after(time.time(), zone)):
                return await self.resume(stored.id)
        return await self.pause(stored.id) if enabled is False and stored.state is JobState.ACTIVE else stored

    async def plan(self, when: str) -> tuple[Trigger, float]:
        """The trigger and its first slot, or a Fault that shows examples."""
        now, zone = time.time(), self._assistant.settings.owner.timezone
        trigger = parse_when(when, now, zone)
        return trigger, await trigger.first(now, zone)

    async def get(self, number: int) -> Stored:
        return await self._database.read(lambda connection: find_job(connection, number))

    async def named(self, name: str) -> Stored | None:
        return next(iter(await self.select(jobs.c.name == name)), None)

    async def of_thread(self, thread: threads.Thread) -> Stored | None:
        """The job whose run this thread is."""
        found = await self.select(jobs.c.id.in_(select(runs.c.job).where(runs.c.id == run_id(thread))))
        return next(iter(found), None)

    async def all(
        self, *, audience: str = OWNER, source: str = "", states: Sequence[JobState] = LIVE, limit: int | None = None
    ) -> list[Stored]:
        where = visible_to(audience, jobs.c.audience) & jobs.c.state.in_(states)
        return await self.select(where & (jobs.c.source == source) if source else where, limit)

    async def count(self, where: ColumnElement[bool]) -> int:
        return int(await self._database.value(select(func.count()).select_from(jobs).where(where)))

    async def select(self, where: ColumnElement[bool], limit: int | None = None) -> list[Stored]:
        return await self._database.read(lambda connection: find_jobs(connection, where, limit))

    async def runs(self, number: int) -> list[Run]:
        """Newest first."""
        return await self._database.read(lambda connection: find_runs(connection, runs.c.job == number))

    async def pause(self, number: int) -> Stored:
        """A run that has begun goes on."""
        if (stored := await self.get(number)).state not in LIVE or (stored.trigger.immediate and stored.last):
            raise WrongState(f"Job {number} has no run ahead of it, so it cannot be paused.")
        return await self._change(number, state=JobState.PAUSED, next_run=None)

    async def resume(self, number: int) -> Stored:
        """This approves its grants. Repeats that fell in the pause are not made up."""
        if (stored := await self.get(number)).state is JobState.ACTIVE:
            return stored
        if stored.state is not JobState.PAUSED and not stored.trigger.recurring:
            raise WrongState(f"Job {number} is {stored.state}; snooze it, or run it again.")
        first = await stored.trigger.first(time.time(), self._assistant.settings.owner.timezone)
        return await self._change(number, state=JobState.ACTIVE, approved=True, next_run=first)

    async def snooze(self, number: int, when: str) -> Stored:
        """Moves the next run, or brings back a job that has run. Later repeats keep their times."""
        trigger, first = await self.plan(re.sub(r"(?i)^(?:until|till?|to) ", "", when))
        if trigger.recurring:
            raise Fault('Snooze takes one time, such as "10m" or "tomorrow at 9am".')
        if (stored := await self.get(number)).state not in (JobState.ACTIVE, JobState.DONE):
            raise WrongState(f"Job {number} is {stored.state}, so it cannot be snoozed.")
        moved = {} if stored.trigger.recurring else {"trigger": asdict(replace(trigger, at=first))}
        return await self._change(number, state=JobState.ACTIVE, next_run=first, **moved)

    async def edit(
        self, number: int, *, when: str = "", text: str = "", priority: int | None = None, untrusted: bool = False
    ) -> Stored:
        """Changes what is given, and keeps the rest."""
        planned = await self.plan(when) if when else None

        def store(connection: Connection) -> Stored:
            if (stored := find_job(connection, number)).state is JobState.CANCELLED:
                raise WrongState(f"Job {number} is cancelled; make a new one.")
            job = replace(stored.job, when=when or stored.job.when, priority=priority or stored.job.priority)
            if text and not isinstance(job.action, Say | Task):
                raise WrongState(f"Job {number} is a fixed call, which has no text; cancel it and make a new one.")
            if text and isinstance(job.action, Say | Task):
                job = replace(job, action=replace(job.action, text=text), untrusted=job.untrusted or untrusted)
            self._reword(connection, number, job)
            if planned:
                change_job(connection, number, trigger=asdict(planned[0]))
            if planned and stored.state is not JobState.PAUSED:
                change_job(connection, number, state=JobState.ACTIVE, next_run=planned[1])
            return find_job(connection, number)

        return await self._write(store)

    async def run_now(self, number: int) -> Stored:
        """An extra run; the schedule stays as it is."""

        def store(connection: Connection) -> Stored:
            stored, now = find_job(connection, number), time.time()
            if not add_run(connection, number, now, now):
                raise WrongState(f"Job {number} is already running.")
            if stored.trigger.immediate:
                change_job(connection, number, state=JobState.ACTIVE, next_run=None)
            return find_job(connection, number)

        return await self._write(store)

    async def cancel(self, number: int) -> Stored:
        """Ends the job, and stops its run if one is under way."""

        def store(connection: Connection) -> Run | None:
            stored = find_job(connection, number)
            if stored.state in LIVE:
                change_job(connection, number, state=JobState.CANCELLED, next_run=None)
            last = stored.last
            stopped = last and change_run(connection, last.id, state=RunState.CANCELLED, finished=time.time())
            return last if stopped else None

        if run := await self._write(store):
            self._assistant.bus.publish(Update(f"{TOPIC}:{run.id}"))
            await self._assistant.stop_turn(thread_id(run.id))
        return await self.get(number)

    async def instruct(self, number: int, text: str, *, untrusted: bool = False) -> None:
        """Adds to a task that has not ended. The model reads it before its next step."""

        def store(connection: Connection) -> str | None:
            stored = find_job(connection, number)
            job, action = stored.job, stored.job.action
            if not isinstance(action, Task) or stored.status not in OPEN:
                raise WrongState(f"Job {number} is not a task that is under way, so it takes no instructions.")
            run = stored.last if stored.last and stored.last.state in OPEN else None
            thread = threads.load(connection, thread_id(run.id)) if run else None
            if not thread or not stored.trigger.recurring:  # so that it also holds when the task is tried again
                longer = replace(action, text=f"{action.text}\n\n{text}")
                self._reword(connection, number, replace(job, action=longer, untrusted=job.untrusted or untrusted))
            if not run or not thread:
                return None
            event = thread.event(Kind.MESSAGE, text, untrusted=untrusted, speaker="job")
            enqueue(connection, self._assistant.log.add(connection, event))
            change_run(connection, run.id, due=time.time())  # it no longer waits out a back-off
            return thread.id

        if woken := await self._write(store):
            self._assistant.dispatcher.wake((woken, False))

    async def progress(self, context: Context, text: str) -> None:
        """For a long tool: a few words of code's own that /jobs shows. Outside a job it does nothing."""
        if number := run_id(context.thread):
            await self._database.write(lambda connection: change_run(connection, number, progress=text[:200]))

    async def wait(self, number: int) -> Stored:
        """Returns once a job that runs once has ended."""
        with self._assistant.bus.subscribe(TOPIC) as news:
            while (stored := await self.get(number)).status in OPEN:
                await news.wait()
        return stored

    def _store(self, connection: Connection, job: Job, trigger: Trigger, first: float, enabled: bool | None) -> Stored:
        old = next(iter(find_jobs(connection, jobs.c.name == job.name)), None) if job.name else None
        approved = bool(enabled or (old and old.approved and {*job.grants} <= {*old.job.grants}))
        state = JobState.ACTIVE if enabled else JobState.PAUSED
        if old and enabled is None and (approved or old.state not in LIVE):
            state = old.state
        row = {
            "declared": _digest(job),
            "source": job.source,
            "audience": job.audience,
            "destination": threads.ensure(connection, job.destination).id if job.destination else "",
            "uses_model": isinstance(job.action, Task),
            "trigger": asdict(trigger),
            "state": state,
            "approved": approved,
            "next_run": first if state is JobState.ACTIVE else None,
        }
        if old:
            if old.state is state and old.job.when == job.when and trigger.recurring:  # it keeps its rhythm
                del row["trigger"], row["next_run"]
            self._reword(connection, old.id, job)
            change_job(connection, old.id, **row)
            return find_job(connection, old.id)
        row |= {"name": job.name, "event": self._words(connection, job), "priority": job.priority}
        inserted = jobs.insert().values(**row, created=time.time()).returning(jobs.c.id)
        return find_job(connection, connection.execute(inserted).scalar_one())

    def _words(self, connection: Connection, job: Job) -> int:
        event = Event(TOPIC, Kind.RECEIPT, job.words, job.audience, job.untrusted, source="job", data=encode(job))
        return self._assistant.log.add(connection, event).id

    def _reword(self, connection: Connection, number: int, job: Job) -> None:
        old = connection.scalar(select(jobs.c.event).where(jobs.c.id == number))
        change_job(connection, number, event=self._words(connection, job), priority=job.priority)
        connection.execute(events.delete().where(events.c.id == old))

    async def _change(self, number: int, **values: object) -> Stored:
        await self._write(lambda connection: change_job(connection, number, **values))
        return await self.get(number)

    async def _write(self, work: Work[T]) -> T:
        result = await self._database.write(work)
        self._assistant.bus.publish(Update(TOPIC))
        return result


def _digest(job: Job) -> str:
    stated = [job.words, encode(job), job.destination and job.destination.id]
    return hashlib.sha256(orjson.dumps(stated, option=orjson.OPT_SORT_KEYS)).hexdigest()
