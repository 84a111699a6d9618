"""Carries out a run's action. Each step is keyed by the run, so after a crash the same path picks it up."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import Connection, Select, exists, select

from agent import threads
from agent.approvals import State
from agent.briefing import profile_of
from agent.bus import Update
from agent.context import Context, Result
from agent.documents import UNREADABLE
from agent.inbox import enqueue
from agent.jobs.job import TOPIC, Call, Job, Run, RunState, Say, Stored, Task, Watch, thread_id
from agent.jobs.rows import change_run, find_job
from agent.tables.approvals import approvals
from agent.tables.threads import pending
from agent.threads import BACKGROUND, Thread
from agent.window import result_key
from memory.events import File, Kind
from memory.log import find
from memory.tables.log import events

if TYPE_CHECKING:
    from agent.assistant import Assistant

AGAIN = "The last attempt was cut short by an error. Go on from where it stopped."
RECHECK_SECONDS = 60  # a question that is withdrawn makes no news


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str
    untrusted: bool = False
    failed: bool = False
    final: bool = False  # it failed in a way that another attempt would not mend
    files: Sequence[File] = ()


def activity(thread: str) -> Select[bool, bool]:
    """Whether the thread has inputs to answer, and whether it has an approval that is not settled."""
    asking = exists().where(approvals.c.thread == thread, approvals.c.state != State.CLOSED)
    return select(exists().where(pending.c.thread == thread), asking)


class Attempt:
    def __init__(self, assistant: "Assistant", stored: Stored, run: Run) -> None:
        self._assistant = assistant
        self._stored = stored
        self._run = run
        self._key = f"run:{run.id}:{run.attempts}"
        job = stored.job
        options = {**job.options, "source": job.source, "grants": job.grants if stored.approved else ()}
        if job.budget is not None:
            options["budget"] = job.budget
        if isinstance(job.action, Task) and job.action.silent:
            options["packs"] = [*options.get("packs", ()), "notify"]
            options |= {"only": [*options["only"], "notify"]} if "only" in options else {}
        self._thread = Thread(thread_id(run.id), BACKGROUND, "", job.who, job.audience, options)

    async def perform(self) -> Outcome:
        job = self._stored.job
        if isinstance(job.action, Say):
            return Outcome(job.action.text, job.untrusted)
        return await self._task() if isinstance(job.action, Task) else await self._call(job, job.action)

    async def _task(self) -> Outcome:
        assistant, thread = self._assistant, self._thread

        def store(connection: Connection) -> None:
            if find(connection, self._key) or not change_run(connection, self._run.id, state=RunState.RUNNING):
                return
            threads.ensure(connection, thread)
            job = find_job(connection, self._stored.id).job  # with the instructions that were added a moment ago
            kind, text = (Kind.NOTICE, AGAIN) if self._run.attempts else (Kind.MESSAGE, job.words)
            event = thread.event(kind, text, untrusted=job.untrusted, speaker="job", key=self._key)
            enqueue(connection, assistant.log.add(connection, event))

        await assistant.database.write(store)
        assistant.dispatcher.wake((thread.id, False))
        await self._settled()
        replies = select(events).where(events.c.thread == thread.id, events.c.kind == Kind.REPLY)
        replies = replies.where(events.c.turn.is_not(None)).order_by(events.c.id.desc())
        for reply in await assistant.log.select(replies.limit(1)):
            final = bool(reply.data.get("stopped") or reply.data.get("approvals"))
            failed = final or bool(reply.data.get("failed"))
            text = reply.text.removesuffix(' Say "continue" and I will go on.')
            return Outcome(text, reply.untrusted, failed, final, await assistant.log.files(reply.id))
        return Outcome("Its thread was erased.", failed=True, final=True)

    async def _call(self, job: Job, call: Call | Watch) -> Outcome:
        assistant = self._assistant
        thread = await assistant.database.write(lambda connection: threads.ensure(connection, self._thread))
        context = Context(thread, await profile_of(assistant, thread), self._key, job.untrusted)
        result = await self._execute(call, context)
        if number := result.approval:
            await assistant.approvals.ask(thread, [number])
            await self._settled()
            key = f"approval:{number}"
            if not await assistant.database.read(lambda connection: find(connection, result_key(key))):
                return Outcome(f"{call.tool} was not approved.", failed=True, final=True)
            result = await self._execute(call, Context(thread, context.profile, key, job.untrusted))
        # These come from the executor, which did not reach the tool or cannot tell what it did.
        refusals = (f"{call.tool} was refused", "There is no tool", "Wrong arguments", "Outcome unknown")
        final = result.failed and result.text.startswith(refusals)
        text = result.text if result.receipt in result.text else f"{result.text}\n\n{result.receipt}".strip()
        # A server that sends a picture, or a page that is all script, is up.
        answered = isinstance(call, Watch) and call.condition == "fails" and text.startswith(UNREADABLE)
        return Outcome(text, bool(result.untrusted), result.failed and not answered, final, result.files)

    async def _execute(self, call: Call | Watch, context: Context) -> Result:
        assistant = self._assistant
        found = await assistant.registry.find(call.tool)
        work = asyncio.create_task(assistant.executor.run(call.tool, dict(call.arguments), context))
        try:
            return await asyncio.shield(work)
        except asyncio.CancelledError:
            if assistant.serving or not found or found[1].idempotent:
                work.cancel()
            assistant.supervisor.spawn(_finish(work))  # an orderly stop gives time to what cannot be repeated
            raise

    async def _settled(self) -> None:
        assistant, state = self._assistant, self._run.state
        with assistant.bus.subscribe(self._thread.id) as news:
            while any(now := (await assistant.database.rows(activity(self._thread.id)))[0]):
                if state is not (state := RunState.RUNNING if now[0] else RunState.WAITING):
                    await self._mark(state)
                with suppress(TimeoutError):
                    async with asyncio.timeout(RECHECK_SECONDS):
                        async for update in news:
                            if update.kind in ("reply", "thinking"):
                                break

    async def _mark(self, state: RunState) -> None:
        await self._assistant.database.write(lambda connection: change_run(connection, self._run.id, state=state))
        self._assistant.bus.publish(Update(TOPIC))


async def _finish(work: asyncio.Task[Result]) -> None:
    await work
