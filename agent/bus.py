"""Live news: streamed text, tool activity, replies and wake-ups. Nothing here is durable."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Self

EVERYTHING = "*"
BACKLOG = 10_000


@dataclass(frozen=True, slots=True)
class Update:
    """The topic is a thread's id, or the name of a worker to wake.

    A thread's kinds are `thinking` (a model call begins; drop any draft), `text` (more of the draft), `tool`,
    `result`, `progress`, `stalled` (the disk refuses writes) and `reply`. `data["answers"]` lists the inputs concerned.
    """

    topic: str
    kind: str = "wake"
    text: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)


class Subscription:
    def __init__(self) -> None:
        self._queue: asyncio.Queue[Update | None] = asyncio.Queue()

    def put(self, update: Update | None) -> None:
        if self._queue.qsize() >= BACKLOG:  # a reader that has stalled must not fill the memory
            self._queue.get_nowait()
        self._queue.put_nowait(update)

    async def wait(self, seconds: float | None = None) -> None:
        """Sleeps until there is news or the time is up. It drops the news: a worker then reads the database."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._queue.get()
        self.drain()

    def drain(self) -> list[Update]:
        """Takes the news so far, without waiting."""
        return [update for _ in range(self._queue.qsize()) if (update := self._queue.get_nowait())]

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Update:
        if (update := await self._queue.get()) is None:
            raise StopAsyncIteration
        return update


class Bus:
    def __init__(self) -> None:
        self._subscriptions: dict[str, set[Subscription]] = {}
        self._closed = False
        self.relay: Callable[[Update], None] | None = None  # to the other machines

    def publish(self, update: Update) -> None:
        self.deliver(update)
        if self.relay:
            self.relay(update)

    def nudge(self) -> None:
        """Has every subscriber read the database, in case news from another machine was lost."""
        for topic in self._subscriptions.keys() - {EVERYTHING}:
            for subscription in self._subscriptions[topic]:
                subscription.put(Update(topic, "nudge"))

    def deliver(self, update: Update) -> None:
        for topic in (update.topic, EVERYTHING):
            for subscription in self._subscriptions.get(topic, ()):
                subscription.put(update)

    @contextmanager
    def subscribe(self, topic: str = EVERYTHING) -> Iterator[Subscription]:
        subscription = Subscription()
        if self._closed:
            subscription.put(None)
        self._subscriptions.setdefault(topic, set()).add(subscription)
        try:
            yield subscription
        finally:
            self._subscriptions[topic].remove(subscription)
            if not self._subscriptions[topic]:
                del self._subscriptions[topic]

    def close(self) -> None:
        """Ends every `async for` over a subscription."""
        self._closed = True
        for subscriptions in self._subscriptions.values():
            for subscription in subscriptions:
                subscription.put(None)
