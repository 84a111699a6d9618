"""Hands each turn, and each run of a job, to one machine. The thread or the run is the lock."""

import asyncio
import hashlib
from collections.abc import Callable
from contextlib import suppress

import procrastinate
from procrastinate.exceptions import AlreadyEnqueued, ConnectorException
from procrastinate.jobs import Status
from sqlalchemy import Connection, select, union_all

from agent.approvals import State
from agent.assistant import Assistant
from agent.bus import Update
from agent.dispatcher import Queue, Workers
from agent.jobs.job import UNDER_WAY
from agent.jobs.runner import Runner
from agent.loop import Loop
from agent.supervisor import cancel
from agent.tables.approvals import approvals
from agent.tables.jobs import runs
from agent.tables.threads import pending, threads
from memory.faults import StorageFault
from server.cluster.election import Election
from server.cluster.queue import STALLED_SECONDS, Connector, EagerWorker, install

INTERRUPTS = "@interrupt"
SWEEP_SECONDS, SETTLE_SECONDS = 1.5, 0.05
_DECIDED = approvals.c.state.not_in((State.WAITING, State.CLOSED))


class SharedDispatcher:
    def __init__(self, assistant: Assistant, url: str, election: Election) -> None:
        self._assistant = assistant
        self._election = election
        self._connector = Connector(url)
        self._app = procrastinate.App(connector=self._connector)
        self._app.task(name="turn")(self._take_turn)
        self._app.task(name="run")(self._take_run)
        self._deferrals: Workers[Queue | int] = Workers(self._defer)
        self.share_run: Callable[[int], None] | None = self._deferrals.wake
        # Each turn's thread, and the epoch that it holds.
        self._turns: dict[asyncio.Task[None], tuple[str, int | None]] = {}
        # A passing command takes only the turns that it asked for, or it might never get to leave. None is a server.
        self._asked: set[Queue] | None = set()
        self._stopping = False
        self._worker: EagerWorker | None = None

    @property
    def running(self) -> list[asyncio.Task[None]]:
        return [*self._deferrals.running, *self._turns]

    async def open(self) -> None:
        await self._assistant.database.write(install)
        await self._app.open_async()

    async def recover(self) -> None:
        """The sweep does that, all the time. From now on this process takes anybody's work."""
        self._asked = None
        self._look_again()

    def wake(self, key: Queue) -> None:
        self._deferrals.wake(key)
        if self._asked is not None and key not in self._asked:
            self._asked.add(key)
            self._look_again()

    async def wait_for_others(self) -> bool:
        """Waits a moment, and says so, if a turn or an approved call is queued or is on another machine."""
        if self._stopping:
            return False
        turns, calls = select(pending.c.thread), select(approvals.c.thread).where(_DECIDED)
        if self._asked is not None:
            turns = turns.where(pending.c.thread.in_([thread for thread, _ in self._asked]))
        ours = self._asked is None or "approvals" in self._election.leading
        if waiting := bool(await self._assistant.database.rows((union_all(turns, calls) if ours else turns).limit(1))):
            await asyncio.sleep(SETTLE_SECONDS)
        return waiting

    async def interrupt(self, key: Queue) -> None:
        self._assistant.bus.publish(Update(INTERRUPTS))

    def drain(self) -> None:
        self._stopping = True
        self._look_again()

    async def close(self) -> None:
        await self._deferrals.close()
        await cancel(*self._turns)

    async def disconnect(self) -> None:
        await self._app.close_async()

    async def work(self) -> None:
        self._connector.broken.clear()
        self._worker = EagerWorker(self._app, self._wanted)
        working = self._worker.run()  # type: ignore[no-untyped-call]
        tasks = [asyncio.ensure_future(each) for each in (working, self._connector.broken.wait(), self._obey_stops())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            await cancel(*tasks)
        raise StorageFault("The connection to PostgreSQL broke; its turns are queued again.")

    async def sweep(self) -> None:
        """Takes over from dead workers, and queues whatever was stored by a machine that died before it could."""
        assistant, manager = self._assistant, self._app.job_manager
        while True:
            for job in await manager.get_stalled_jobs(seconds_since_heartbeat=STALLED_SECONDS):
                # Ended and queued anew, not retried, so that a worker that was only paused cannot end the new one.
                if thread := job.task_kwargs.get("thread"):
                    await assistant.threads.change(str(thread), recoveries=threads.c.recoveries + 1)
                with suppress(ConnectorException):
                    await manager.finish_job(job, Status.FAILED, delete_job=True)
            under_way = await assistant.database.rows(select(runs.c.id).where(runs.c.state.in_(UNDER_WAY)))
            unfinished: list[Queue | int] = [*await assistant.threads.unanswered(), *(row[0] for row in under_way)]
            queued = {job.lock for job in await manager.list_jobs_async()} if unfinished else set()
            for key in unfinished:
                if _lock(key) not in queued:
                    self._deferrals.wake(key)
            await asyncio.sleep(SWEEP_SECONDS)

    def _wanted(self) -> list[str] | None:
        return [] if self._stopping else None if self._asked is None else [*map(_lock, self._asked)]

    def _look_again(self) -> None:
        if self._worker:
            self._worker.look_again()

    async def _defer(self, key: Queue | int) -> None:
        name, lock = "run" if isinstance(key, int) else "turn", _lock(key)
        task = self._app.configure_task(name, queue=lock, lock=lock, queueing_lock=lock)
        with suppress(AlreadyEnqueued, ConnectorException):  # after a failure, the sweep does it
            await (
                task.defer_async(number=key) if isinstance(key, int) else task.defer_async(thread=key[0], urgent=key[1])
            )

    async def _take_run(self, number: int) -> None:
        await Runner(self._assistant).execute(number)

    async def _take_turn(self, thread: str, urgent: bool) -> None:
        def claim(connection: Connection) -> int | None:
            raised = threads.update().where(threads.c.id == thread).values(epoch=threads.c.epoch + 1)
            epoch: int | None = connection.scalar(raised.returning(threads.c.epoch))
            return epoch

        if self._stopping:  # the sweep gives it to another machine
            return
        epoch = None if urgent else await self._assistant.database.write(claim)
        turn = asyncio.create_task(Loop(self._assistant, thread, urgent).run(epoch))
        self._turns[turn] = (thread, epoch)
        try:
            await asyncio.wait([turn])
        finally:
            await cancel(turn)
            del self._turns[turn]
        if not turn.cancelled():
            turn.result()

    async def _obey_stops(self) -> None:
        with self._assistant.bus.subscribe(INTERRUPTS) as news:
            while True:
                await news.wait()
                for turn, (name, epoch) in list(self._turns.items()):
                    if (
                        epoch is not None
                        and (thread := await self._assistant.threads.get(name))
                        and thread.epoch != epoch
                    ):
                        turn.cancel()


def _lock(key: Queue | int) -> str:
    """It names the job's queue too, which must be short."""
    if isinstance(key, int):
        return f"run:{key}"
    return f"{'urgent' if key[1] else 'turn'}:{hashlib.sha256(key[0].encode()).hexdigest()[:24]}"
