"""Runs SQL off the event loop. Writers that arrive together share one durable commit."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

from sqlalchemy import Connection, Executable, Row

logger = logging.getLogger(__name__)
T = TypeVar("T")
Work = Callable[[Connection], T]


class Lane(Protocol):
    """One connection with a thread of its own."""

    async def transact(self, work: Work[T]) -> T: ...

    async def scrub(self) -> None: ...

    async def close(self) -> None: ...


class Database:
    def __init__(self, writer: Lane, readers: Sequence[Lane]) -> None:
        self._writer = writer
        self._readers = readers
        self._idle: asyncio.LifoQueue[Lane] = asyncio.LifoQueue()
        for reader in readers:
            self._idle.put_nowait(reader)
        self._queued: list[tuple[Work[Any], asyncio.Future[Any]]] = []
        self._committer: asyncio.Task[None] | None = None
        self.committed = asyncio.Event()  # set by each commit, and cleared by the indexer that it wakes

    async def read(self, work: Work[T]) -> T:
        reader = await self._idle.get()
        try:
            return await reader.transact(work)
        finally:
            self._idle.put_nowait(reader)

    def write(self, work: Work[T]) -> asyncio.Future[T]:
        """Queues an atomic write, done when it is on disk. `work` may run twice, so it must touch only the database."""
        committed: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._queued.append((work, committed))
        if not self._committer or self._committer.done():
            self._committer = asyncio.create_task(self._commit_queued())
        return committed

    def write_soon(self, work: Work[None]) -> None:
        """Joins the next commit, with nobody waiting for it."""

        def check(written: asyncio.Future[None]) -> None:
            if error := written.exception():
                logger.error("A write failed: %s", error)

        self.write(work).add_done_callback(check)

    async def rows(self, query: Executable) -> Sequence[Row[*tuple[Any, ...]]]:
        return await self.read(lambda connection: connection.execute(query).all())

    async def value(self, query: Executable) -> Any:
        return await self.read(lambda connection: connection.scalar(query))

    async def execute(self, statement: Executable) -> int:
        """Commits one statement and returns how many rows it changed."""
        return await self.write(lambda connection: connection.execute(statement).rowcount)

    async def scrub(self) -> None:
        """Makes sure that what was deleted is gone from the disk too."""
        await self._writer.scrub()

    async def close(self) -> None:
        if self._committer:
            await self._committer
        for lane in (*self._readers, self._writer):
            await lane.close()

    async def _commit_queued(self) -> None:
        while self._queued:
            batch, self._queued = self._queued, []
            await self._commit(batch)

    async def _commit(self, batch: list[tuple[Work[Any], asyncio.Future[Any]]]) -> None:
        try:
            results = await self._writer.transact(lambda connection: [work(connection) for work, _ in batch])
        except Exception as error:
            if len(batch) > 1:  # one writer's failure is not the others'
                for alone in batch:
                    await self._commit([alone])
            elif not batch[0][1].cancelled():
                batch[0][1].set_exception(error)
        else:
            self.committed.set()
            for (_, committed), result in zip(batch, results, strict=True):
                if not committed.cancelled():
                    committed.set_result(result)
