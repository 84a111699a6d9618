"""Steps that survive a crash. Each is keyed in the log, so a job that starts over skips what it has done."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from agent.assistant import Assistant
from agent.context import Context, Result
from agent.inbox import enqueue
from agent.jobs.actions import RECHECK_SECONDS, activity
from agent.threads import Thread
from agent.window import result_key
from memory.events import Event, Kind
from memory.faults import Fault
from memory.log import find
from memory.tables.log import events


class Steps:
    def __init__(self, assistant: Assistant, thread: Thread) -> None:
        self._assistant, self._thread = assistant, thread

    def key(self, name: str) -> str:
        return f"{self._thread.id}:{name}"

    async def keep(self, name: str, text: str, *, untrusted: bool = True, kind: Kind = Kind.RECEIPT) -> Event:
        """The first text that is kept under a name stands."""

        def store(connection: Connection) -> Event:
            if not (event := find(connection, self.key(name))):
                event = self._thread.event(kind, text, untrusted=untrusted, speaker="job", key=self.key(name))
                event = self._assistant.log.add(connection, event)
                if kind is Kind.MESSAGE:
                    enqueue(connection, event)
            return event

        return await self._assistant.database.write(store)

    async def once(self, name: str, make: Callable[[], Awaitable[str]]) -> str:
        return (await self._find(self.key(name)) or await self.keep(name, await make())).text

    async def expect(self, name: str, until: float) -> Event:
        """What somebody keeps under this name in time, or else an empty text."""
        with self._assistant.bus.subscribe(self._thread.id) as news:
            while not await self._find(self.key(name)) and time.time() < until:
                await news.wait(min(until - time.time(), RECHECK_SECONDS))
        return await self.keep(name, "", untrusted=False)

    async def work(self, task: str, *, untrusted: bool) -> Event:
        """Has the loop do a task in the job's own thread, and returns its last reply."""
        await self.keep("work", task, untrusted=untrusted, kind=Kind.MESSAGE)
        self._assistant.dispatcher.wake((self._thread.id, False))
        await self._quiet()
        replies = select(events).where(events.c.thread == self._thread.id, events.c.kind == Kind.REPLY)
        for reply in await self._assistant.log.select(replies.order_by(events.c.id.desc()).limit(1)):
            return reply
        raise Fault("The job's thread was erased.")

    async def call(self, tool: str, arguments: dict[str, Any], context: Context) -> Result:
        """Through the executor. If the call needs approval, this waits for the answer."""
        assistant = self._assistant
        result = await assistant.executor.run(tool, arguments, replace(context, key=self.key(tool), tainted=True))
        if not (number := result.approval):
            return result
        await assistant.approvals.ask(self._thread, [number])
        await self._quiet()
        if not await self._find(result_key(key := f"approval:{number}")):
            return Result(f"{tool} was not approved.", failed=True)
        return await assistant.executor.run(tool, arguments, replace(context, key=key))

    async def _find(self, key: str) -> Event | None:
        return await self._assistant.database.read(lambda connection: find(connection, key))

    async def _quiet(self) -> None:
        with self._assistant.bus.subscribe(self._thread.id) as news:
            while any((await self._assistant.database.rows(activity(self._thread.id)))[0]):
                await news.wait(RECHECK_SECONDS)
