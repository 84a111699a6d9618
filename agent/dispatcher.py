"""Runs one turn at a time in each thread, and many threads at once. It is woken, and never polls."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, Protocol, TypeVar

from agent.supervisor import LONGEST_WAIT, cancel

logger = logging.getLogger(__name__)
Key = TypeVar("Key", bound=Hashable)
Queue = tuple[str, bool]  # a thread's id, and whether this is its urgent queue


class Dispatcher(Protocol):
    share_run: Callable[[int], None] | None  # with several machines, gives a job's run to any one of them

    @property
    def running(self) -> list[asyncio.Task[None]]: ...

    async def recover(self) -> None:
        """Picks up what the last process left unanswered."""

    def wake(self, key: Queue) -> None: ...

    async def wait_for_others(self) -> bool:
        """With several machines, waits a moment and says so if work is queued, or is under way on another."""

    def drain(self) -> None:
        """The process is about to stop."""

    async def interrupt(self, key: Queue) -> None: ...

    async def close(self) -> None: ...


class Workers(Generic[Key]):
    """At most one task per key. A wake-up that comes while the task works makes it go round again."""

    def __init__(self, work: Callable[[Key], Awaitable[None]]) -> None:
        self._work = work
        self._tasks: dict[Key, asyncio.Task[None]] = {}
        self._woken: set[Key] = set()
        self._closed = False

    @property
    def running(self) -> list[asyncio.Task[None]]:
        return list(self._tasks.values())

    def wake(self, key: Key) -> None:
        self._woken.add(key)
        if key not in self._tasks and not self._closed:
            task = self._tasks[key] = asyncio.create_task(self._serve(key))
            task.add_done_callback(lambda _: self._finished(key))

    async def interrupt(self, key: Key) -> None:
        self._woken.discard(key)
        if task := self._tasks.get(key):
            await cancel(task)

    async def close(self) -> None:
        self._closed = True
        await cancel(*self.running)

    async def _serve(self, key: Key) -> None:
        wait = 1.0
        while key in self._woken:
            self._woken.discard(key)
            try:
                await self._work(key)
            except Exception:
                logger.exception("Work on %s failed, and will be tried again", key)
                await asyncio.sleep(wait)
                wait = min(wait * 2, LONGEST_WAIT)
                self._woken.add(key)

    def _finished(self, key: Key) -> None:
        del self._tasks[key]
        if key in self._woken:
            self.wake(key)
