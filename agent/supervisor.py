"""Keeps long-running work alive. One service's failure touches no other."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

from agent.pack import Service
from memory.faults import Fault
from memory.secrets import Secrets

logger = logging.getLogger(__name__)
FIRST_WAIT, LONGEST_WAIT = 1.0, 60
SETTLED_SECONDS = 10  # a service that has run this long since a failure counts as well again


class Supervisor:
    def __init__(self, secrets: Secrets, longest_wait: float | None = None) -> None:
        self.health: dict[str, str] = {}  # "ok", or why the service is failing
        self.lead: Callable[[str, Callable[[], Awaitable[Any]]], Awaitable[Any]] | None = None  # picks one machine
        self._secrets, self._longest_wait = secrets, longest_wait
        self._services: dict[str, asyncio.Task[None]] = {}
        self.errands: set[asyncio.Task[None]] = set()

    def start(self, name: str, service: Service, *, everywhere: bool = False) -> None:
        self.health[name] = "ok"
        if self.lead and not everywhere:
            service = partial(self.lead, name, service)
        self._services[name] = asyncio.create_task(self._keep_running(name, service), name=name)

    async def stop(self, *names: str) -> None:
        for name in names:
            self.health.pop(name, None)
        await cancel(*(self._services.pop(name) for name in names if name in self._services))

    def spawn(self, errand: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Runs once in the background. A graceful stop waits for it as for a turn."""
        task = asyncio.create_task(errand)
        self.errands.add(task)
        task.add_done_callback(self._finished)
        return task

    def _finished(self, task: asyncio.Task[None]) -> None:
        self.errands.discard(task)
        if not task.cancelled() and (error := task.exception()):
            logger.error("Background work failed", exc_info=error)

    async def _keep_running(self, name: str, service: Service) -> None:
        wait = FIRST_WAIT

        def settled() -> None:
            nonlocal wait
            self.health[name], wait = "ok", FIRST_WAIT

        while True:
            timer = asyncio.get_running_loop().call_later(SETTLED_SECONDS, settled)
            try:
                return await service()
            except Exception as error:
                self.health[name] = self._secrets.mask(describe(error))
                logger.error("%s failed: %s", name, self.health[name], exc_info=not isinstance(error, Fault))
            finally:
                timer.cancel()
            await asyncio.sleep(wait)
            wait = min(wait * 2, self._longest_wait or LONGEST_WAIT)


async def cancel(*tasks: asyncio.Task[Any]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


def describe(error: BaseException) -> str:
    return str(error) if isinstance(error, Fault) else f"{type(error).__name__}: {error}".removesuffix(": ")
