"""Carries the bus between machines, over LISTEN and NOTIFY."""

import asyncio
import json
import secrets
from contextlib import suppress

import psycopg

from agent.bus import Bus, Update
from memory.postgres import CONNECTING, unreachable

CHANNEL = "famulus"
PART = 7000  # a notification holds 8,000 bytes
NUDGE_SECONDS = 3
BACKLOG = 10_000


class Relay:
    def __init__(self, url: str, bus: Bus) -> None:
        self._url = url
        self._bus = bus
        self._name = secrets.token_hex(8)
        self._unsent: list[Update] = []
        self._news = asyncio.Event()
        self.listening = asyncio.Event()
        bus.relay = self._queue

    async def run(self) -> None:
        try:
            async with await self._connect() as ear, await self._connect() as mouth, asyncio.TaskGroup() as tasks:
                await ear.execute(f"LISTEN {CHANNEL}")
                self.listening.set()
                for work in (self._hear(ear), self._tell(mouth), self._nudge()):
                    tasks.create_task(work)
        except* psycopg.Error as errors:
            raise unreachable(errors.exceptions[0]) from None

    async def flush(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                while self._unsent:  # noqa: ASYNC110
                    await asyncio.sleep(0.01)

    def _queue(self, update: Update) -> None:
        if len(self._unsent) < BACKLOG:
            self._unsent.append(update)
        self._news.set()

    async def _connect(self) -> psycopg.AsyncConnection[tuple[object, ...]]:
        return await psycopg.AsyncConnection.connect(self._url, autocommit=True, **CONNECTING)

    async def _tell(self, connection: psycopg.AsyncConnection[tuple[object, ...]]) -> None:
        await connection.execute("SET synchronous_commit = off")
        while await self._news.wait():
            self._news.clear()
            batch = self._unsent[:]
            text = json.dumps([(update.topic, update.kind, update.text, update.data) for update in batch])
            parts = [f"{self._name} {len(text) - at} {text[at : at + PART]}" for at in range(0, len(text), PART)]
            await connection.execute("SELECT pg_notify(%s, part) FROM unnest(%s::text[]) part", (CHANNEL, parts))
            del self._unsent[: len(batch)]

    async def _hear(self, connection: psycopg.AsyncConnection[tuple[object, ...]]) -> None:
        text = ""  # the parts of one transaction arrive together and in order
        async for notification in connection.notifies():
            sender, left, part = notification.payload.split(" ", 2)
            if sender != self._name:
                text += part
                if int(left) <= PART:
                    updates, text = json.loads(text), ""
                    for fields in updates:
                        self._bus.deliver(Update(*fields))

    async def _nudge(self) -> None:
        """A machine can die between a commit and its notification, so everyone looks at the database now and then."""
        while True:
            self._bus.nudge()
            await asyncio.sleep(NUDGE_SECONDS)
