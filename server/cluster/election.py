"""Gives each listener and scheduler to one machine, by advisory lock."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import TypeVar

import psycopg

from agent.supervisor import cancel
from memory.postgres import CONNECTING, unreachable

T = TypeVar("T")
BEAT_SECONDS = 1
# The server ends the session of a machine that has gone quiet, which frees its locks.
QUIET = "-c idle_session_timeout=7s"


class Election:
    def __init__(self, url: str) -> None:
        self._url = url
        self._connection: psycopg.AsyncConnection[tuple[bool]] | None = None
        self._connecting = asyncio.Lock()
        self.leading: set[str] = set()

    async def lead(self, name: str, service: Callable[[], Awaitable[T]]) -> T:
        """Waits for the lock, and runs the service for as long as this machine is sure that it holds it."""
        try:
            async with AsyncExitStack() as stack:
                connection = await self._session()
                stack.push_async_callback(_unlock, connection, name)  # even if it is cancelled as it takes the lock
                while not await _ask(connection, "SELECT pg_try_advisory_lock(hashtextextended(%s, 0))", name):  # noqa: ASYNC110
                    await asyncio.sleep(BEAT_SECONDS)
                self.leading.add(name)
                stack.callback(self.leading.discard, name)
                stack.push_async_callback(cancel, running := asyncio.ensure_future(service()))
                while not (await asyncio.wait([running], timeout=BEAT_SECONDS))[0]:
                    await _ask(connection, "SELECT %s <> ''", name)
                return await running
        except psycopg.Error as error:
            raise unreachable(error) from None

    async def close(self) -> None:
        if self._connection:
            await self._connection.close()

    async def _session(self) -> psycopg.AsyncConnection[tuple[bool]]:
        async with self._connecting:
            if not self._connection or self._connection.closed:
                self._connection = await psycopg.AsyncConnection.connect(
                    self._url, autocommit=True, options=QUIET, **CONNECTING
                )
            return self._connection


async def _unlock(connection: psycopg.AsyncConnection[tuple[bool]], name: str) -> None:
    with suppress(psycopg.Error):
        await _ask(connection, "SELECT pg_advisory_unlock(hashtextextended(%s, 0))", name)


async def _ask(connection: psycopg.AsyncConnection[tuple[bool]], query: str, name: str) -> bool:
    # Shielded, because cancelling one service's query could cancel another's on this shared session.
    cursor = await asyncio.shield(connection.execute(query.encode(), (name,)))
    return await cursor.fetchone() == (True,)
