"""Executes one run, by its id. Its outcome and its message commit together, so neither is lost nor doubled."""

import asyncio
import logging
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from agent import threads
from agent.bus import Subscription, Update
from agent.clock import spell
from agent.jobs.actions import Attempt, Outcome, activity
from agent.jobs.job import TOPIC, UNDER_WAY, Job, JobState, Run, RunState, Say, Stored, Task, Watch, thread_id
from agent.jobs.notices import Notice, notice_for
from agent.jobs.rows import change_job, change_run, find_job, find_runs, prune
from agent.supervisor import cancel, describe
from agent.tables.jobs import jobs, runs
from agent.taint import URL, defuse
from agent.threads import Thread
from memory.events import OWNER, Event, File, Kind
from memory.faults import Fault, StorageFault
from memory.tables.log import events

if TYPE_CHECKING:
    from agent.assistant import Assistant

logger = logging.getLogger(__name__)
FIRST_RETRY = 30  # seconds, and four times as long for each further one
KEPT_CHARS = 100_000


async def destination_of(assistant: "Assistant", job: Job) -> Thread:
    outbox = assistant.outbox
    return await outbox.owner_on(job.channel) or job.destination or await outbox.owner_thread()


class Runner:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._database = assistant.database

    async def execute(self, number: int) -> None:
        """Safe to call again at any point: it goes on from what the database holds."""
        with self._assistant.bus.subscribe(f"{TOPIC}:{number}") as cancellation:
            work = asyncio.create_task(self._execute(number))
            cancelled = asyncio.create_task(self._until_cancelled(number, cancellation))
            try:
                await asyncio.wait([work, cancelled], return_when=asyncio.FIRST_COMPLETED)
                if work.done():
                    work.result()
            finally:
                await cancel(work, cancelled)
                self._assistant.bus.publish(Update(TOPIC))

    async def _until_cancelled(self, number: int, news: Subscription) -> None:
        state = select(runs.c.state).where(runs.c.id == number)
        async for update in news:
            if update.kind != "nudge" or await self._database.value(state) in (None, RunState.CANCELLED):
                return

    async def _execute(self, number: int) -> None:
        def load(connection: Connection) -> tuple[Stored, Run] | None:
            found = find_runs(connection, (runs.c.id == number) & runs.c.state.in_(UNDER_WAY))
            return (find_job(connection, found[0].job), found[0]) if found else None

        while loaded := await self._database.read(load):
            stored, run = loaded
            stale = stored.job.stale_after is not None and time.time() > run.slot + stored.job.stale_after
            if stale and not await self._assistant.threads.get(thread_id(run.id)):
                return await self._skip(run)
            try:
                outcome = await Attempt(self._assistant, stored, run).perform()
            except StorageFault:
                raise
            except Exception as error:
                logger.error(
                    "Job %s failed: %s", stored.id, type(error).__name__, exc_info=not isinstance(error, Fault)
                )
                outcome = Outcome(describe(error), failed=True, final=True)
            await self._conclude(stored, run, outcome)

    async def _skip(self, run: Run) -> None:
        await self._database.write(lambda connection: _end(connection, run, RunState.SKIPPED))

    async def _conclude(self, stored: Stored, run: Run, outcome: Outcome) -> None:
        assistant, job = self._assistant, stored.job
        seen = await assistant.log.get(stored.seen, OWNER) if stored.seen else None
        notice = await asyncio.to_thread(notice_for, stored, outcome, seen.text if seen else None)
        files = outcome.files if notice.quotes and (notice.text or not outcome.text) else ()
        destination = await destination_of(assistant, job) if notice.text or files else None

        def keep(connection: Connection, thread: str, text: str) -> int:
            event = Event(thread, Kind.RECEIPT, text, job.audience, outcome.untrusted, source="job")
            return assistant.log.add(connection, event).id

        def store(connection: Connection) -> Event | None:
            busy = any(connection.execute(activity(thread_id(run.id))).one())  # an instruction came just now
            if busy or not change_run(connection, run.id, state=RunState.RUNNING):
                return None
            kept = outcome.text[: 200 if isinstance(job.action, Watch) else KEPT_CHARS]
            change_run(connection, run.id, outcome=keep(connection, thread_id(run.id), kept))
            if outcome.failed and not outcome.final and run.attempts < job.retries:
                due = time.time() + FIRST_RETRY * 4**run.attempts
                change_run(connection, run.id, state=RunState.PENDING, attempts=run.attempts + 1, due=due)
                return None
            change_job(connection, stored.id, failures=notice.failures, alarm=notice.alarm)
            if notice.seen is not None:
                change_job(connection, stored.id, seen=keep(connection, TOPIC, notice.seen))
                connection.execute(events.delete().where(events.c.id == stored.seen))
            message = None
            if destination:
                message = self._send(connection, destination, stored, run, outcome, notice, files)
                change_run(connection, run.id, message=message.id)
            _end(connection, run, RunState.FAILED if notice.failures else RunState.COMPLETED)
            return message

        await assistant.outbox.commit(store)

    def _send(
        self,
        connection: Connection,
        destination: Thread,
        stored: Stored,
        run: Run,
        outcome: Outcome,
        notice: Notice,
        files: Sequence[File],
    ) -> Event:
        outbox, job, text = self._assistant.outbox, stored.job, notice.text
        watching = isinstance(job.action, Watch)
        if job.untrusted and not isinstance(job.action, Say):  # the loop has vetted the links of a task's reply
            text = defuse(text, URL.findall(outcome.text) if isinstance(job.action, Task) else ())
        elif watching:
            text = defuse(text, URL.findall(text))
        if run.late and not watching and not stored.trigger.immediate:
            text += f"\n\n(Late: this was due {spell(run.slot, self._assistant.settings.owner.timezone)}.)"
        thread = threads.ensure(connection, destination)
        untrusted = job.untrusted or (outcome.untrusted and notice.quotes)
        data: dict[str, object] = {"job": stored.id}
        if thread.channel == "email" or (job.title and job.label not in text):  # a chat shows it as a heading
            data["subject"] = defuse(job.label) if job.untrusted else job.label
        event = thread.event(Kind.REPLY, text, untrusted=untrusted, speaker=outbox.speaker, data=data)
        expires = None if job.stale_after is None or notice.failures else run.slot + job.stale_after
        return outbox.stage(connection, thread, event, files, expires=expires, unprompted=job.kind)


def _end(connection: Connection, run: Run, state: RunState) -> None:
    change_run(connection, run.id, state=state, finished=time.time())
    over = (jobs.c.id == run.job) & (jobs.c.state == JobState.ACTIVE) & jobs.c.next_run.is_(None)
    connection.execute(jobs.update().where(over).values(state=JobState.DONE))
    prune(connection, run.job)
