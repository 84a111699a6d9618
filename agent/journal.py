"""A turn's writes. Each is conditional on the thread's epoch, so a turn that was stopped or replaced writes nothing."""

import asyncio
import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Connection, bindparam

from agent import threads
from agent.bus import Update
from agent.inbox import enqueue
from agent.tables.threads import pending
from agent.tables.threads import threads as thread_rows
from agent.threads import Thread
from memory.database import Work
from memory.events import Event, File, Kind
from memory.faults import StorageFault

if TYPE_CHECKING:
    from agent.assistant import Assistant

logger = logging.getLogger(__name__)
T = TypeVar("T")
RETRY_SECONDS = 2

_PROGRESS = (
    thread_rows.update()
    .where(thread_rows.c.id == bindparam("thread"), thread_rows.c.epoch == bindparam("held"))
    .values(recoveries=0)
)
_ANSWERED = pending.delete().where(pending.c.event == bindparam("id"))


class Replaced(Exception):
    """This turn is no longer the thread's."""


class Journal:
    def __init__(self, assistant: "Assistant", thread: Thread, *, fenced: bool = True) -> None:
        """Work that is no turn, such as an urgent command or an approved call, is not fenced."""
        self._assistant = assistant
        self.thread = thread
        self._fenced = fenced
        self.answered = 0  # how many inputs it has taken off the queue

    async def write(self, work: Work[T], *, speaks: bool = False) -> T:
        """Waits out a full disk, since giving up would lose an answer that has been paid for."""
        commit = self._assistant.outbox.commit if speaks else self._assistant.database.write

        def fenced(connection: Connection) -> T:
            held = {"thread": self.thread.id, "held": self.thread.epoch}
            if self._fenced and not connection.execute(_PROGRESS, held).rowcount:
                raise Replaced
            return work(connection)

        while True:
            try:
                return await commit(fenced)
            except StorageFault as fault:
                logger.error("%s", fault)
                self.tell("stalled", str(fault))
                await asyncio.sleep(RETRY_SECONDS)

    async def add(self, event: Event) -> Event:
        return await self.write(lambda connection: self._assistant.log.add(connection, event))

    async def fold(self, summary: Event) -> None:
        def store(connection: Connection) -> None:
            self._assistant.log.add(connection, summary)
            threads.change(connection, self.thread.id, window_start=summary.turn)

        await self.write(store)

    async def answer(
        self,
        inputs: Sequence[Event],
        kind: Kind,
        text: str,
        *,
        untrusted: bool = False,
        files: Sequence[File] = (),
        **data: Any,
    ) -> None:
        """Stores the answer, queues its delivery and takes its inputs off the queue, all in one commit."""
        outbox = self._assistant.outbox
        data["answers"] = answered_by(inputs)
        if origins := [event.data["origin"] for event in inputs if "origin" in event.data]:
            data["origin"] = origins[-1]
        turn = inputs[0].id
        event = self.thread.event(kind, text, untrusted=untrusted, speaker=outbox.speaker, turn=turn, data=data)

        def store(connection: Connection) -> Event:
            _dequeue(connection, inputs)
            return outbox.stage(connection, self.thread, event, files)

        await self.write(store, speaks=True)
        self.answered += len(inputs)

    async def hand_over(self, command: Event, task: str) -> None:
        data = {**command.data, "for": command.id}
        message = self.thread.event(Kind.MESSAGE, task, untrusted=command.untrusted, speaker=command.speaker, data=data)

        def store(connection: Connection) -> None:
            _dequeue(connection, [command])
            enqueue(connection, self._assistant.log.add(connection, message))

        await self.write(store)
        self._assistant.dispatcher.wake((self.thread.id, False))

    def tell(self, kind: str, text: str = "", **data: Any) -> None:
        self._assistant.bus.publish(Update(self.thread.id, kind, text, data))


class Ousting(Journal):
    """For a stop. Its write holds whatever the epoch, and shuts out a turn that began a moment before."""

    def __init__(self, assistant: "Assistant", thread: Thread) -> None:
        super().__init__(assistant, thread, fenced=False)

    async def write(self, work: Work[T], *, speaks: bool = False) -> T:
        def ousting(connection: Connection) -> T:
            threads.change(connection, self.thread.id, epoch=thread_rows.c.epoch + 1)
            return work(connection)

        return await super().write(ousting, speaks=speaks)


def answered_by(inputs: Sequence[Event]) -> list[int]:
    return [event.data.get("for", event.id) for event in inputs]


def _dequeue(connection: Connection, inputs: Sequence[Event]) -> None:
    if not sum(connection.execute(_ANSWERED, {"id": event.id}).rowcount for event in inputs):
        raise Replaced  # they have been answered, or forgotten
