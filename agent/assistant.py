"""The assistant: its parts, and their start and stop."""

import asyncio
import math
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from typing import Any

from agent.approvals import Approvals
from agent.bus import EVERYTHING, Bus, Subscription, Update
from agent.channel import Incoming
from agent.courier import Courier
from agent.dispatcher import Dispatcher
from agent.embedders import Embedders
from agent.executor import Executor
from agent.home import Home
from agent.inbox import Inbox
from agent.journal import Replaced
from agent.ledger import Ledger
from agent.local_dispatcher import LocalDispatcher
from agent.models.client import Models
from agent.outbox import TOPIC as OUTBOX
from agent.outbox import Outbox
from agent.pack import MOUNTED, Pack, Service
from agent.registry import Registry
from agent.replies import finish_stopped
from agent.rules import Rules
from agent.settings import Settings
from agent.state import State
from agent.supervisor import Supervisor, cancel
from agent.tables.threads import threads as thread_rows
from agent.threads import Thread, Threads
from agent.tool import Tool, tool
from agent.window import load_queue
from memory.database import Database
from memory.faults import Fault
from memory.log import Log
from memory.recall import Recall
from memory.secrets import Secrets


class Assistant:
    def __init__(self, settings: Settings, database: Database, home: Home, secrets: Secrets) -> None:
        self.settings = settings  # replaced whole when a setting changes, so read it at each use
        self.database = database
        self.home = home
        self.secrets = secrets
        self.log = Log(database, secrets)
        self.embedders = Embedders(self)
        self.recall = Recall(database, settings.recall, settings.owner.timezone, self.embedders.open)
        self.threads = Threads(database)
        self.state = State(database)
        self.bus = Bus()
        self.registry = Registry()
        self.rules = Rules(home)
        self.supervisor = Supervisor(secrets)
        self.inbox = Inbox(self)
        self.outbox = Outbox(self)
        self.courier = Courier(self)
        self.ledger = Ledger(self)
        self.models = Models(self)
        self.approvals = Approvals(self)
        self.executor = Executor(self)
        self.dispatcher: Dispatcher = LocalDispatcher(self)
        self.serving = False

    async def ask(self, text: str, thread: str = "main") -> str:
        """Says something as the owner and returns the reply. Raises a Fault if no model could answer."""
        reply = await self.inbox.ask(Incoming(Thread(thread), text, source="python"))
        if reply.data.get("failed"):
            raise Fault(reply.text)
        return reply.text

    def stream(self, text: str, thread: str = "main") -> AsyncIterator[Update]:
        """As `ask`, but yields the turn's updates, the last of which is the reply."""
        return self.inbox.converse(Incoming(Thread(thread), text, source="python"))

    def subscribe(self, thread: str = EVERYTHING) -> AbstractContextManager[Subscription]:
        return self.bus.subscribe(thread)

    def register(self, function: Tool | Callable[..., Any]) -> None:
        """Adds a tool, whose schema the model then always sees."""
        new = replace(function if isinstance(function, Tool) else tool(function), core=True)
        others = self.registry.packs.get("registered", Pack("registered")).tools
        self.registry.put("registered", Pack("registered", tools=[*(t for t in others if t.name != new.name), new]))

    async def mount(self, name: str, pack: Pack | None) -> None:
        """Adds, replaces or removes a pack, with no restart."""
        if old := self.registry.packs.get(name):
            await self.supervisor.stop(*_services(old))
        self.registry.put(name, pack)
        if old and old.close:
            await old.close()
        if pack and self.serving:
            self._start(pack)
            self.bus.publish(Update(OUTBOX))
        self.bus.deliver(Update(MOUNTED))

    async def serve(self) -> None:
        """Picks up whatever the last process left unfinished, and starts listeners, deliveries and jobs."""
        self.serving = True
        await self.dispatcher.recover()
        self.supervisor.start("models", self.models.warm_up, everywhere=True)
        self.recall.indexer.lead = self.supervisor.lead
        self.supervisor.start("recall", self.recall.run, everywhere=True)
        self.supervisor.start("outbox", self.courier.run)
        self.supervisor.start("approvals", self.approvals.run)
        for pack in self.registry.packs.values():
            self._start(pack)

    async def stop_turn(self, thread_id: str, before: float = math.inf) -> bool:
        """Ends the work on inputs older than `before`, and withdraws the questions. Returns whether there was any."""
        await self.threads.change(thread_id, epoch=thread_rows.c.epoch + 1)
        await self.dispatcher.interrupt((thread_id, False))
        withdrawn = await self.approvals.withdraw(thread_id)
        window = await self.database.read(lambda connection: load_queue(connection, thread_id, False))
        stopping = [event for event in window.pending if event.id < before or event in window.taken] if window else []
        if window and stopping:
            with suppress(Replaced):
                await finish_stopped(self, replace(window, pending=stopping))
            await self.dispatcher.interrupt((thread_id, False))  # the queue may have been taken up again meanwhile
        self.dispatcher.wake((thread_id, False))
        return bool(stopping or withdrawn)

    async def settle(self, seconds: float | None = None) -> None:
        """Waits until nothing is under way, or the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while True:
                    if busy := self._busy() or await self.courier.catch_up():
                        await asyncio.wait(busy)
                    elif not (await self.dispatcher.wait_for_others() or self._busy()):
                        return
                    await asyncio.sleep(0)  # what has ended may have woken something else

    async def stop(self, seconds: float | None) -> None:
        """Stops listening and gives turns time to end. What is cut short goes on at the next start."""
        self.serving = False
        self.dispatcher.drain()
        await self.supervisor.stop(*(name for name in self.supervisor.health if name != "outbox"))
        await self.settle(seconds)
        await self.supervisor.stop("outbox")
        await asyncio.gather(self.dispatcher.close(), self.approvals.outcomes.close(), self.courier.chats.close())
        await cancel(*self.supervisor.errands)
        self.bus.close()

    async def close(self) -> None:
        for name in list(self.registry.packs):
            await self.mount(name, None)
        await self.models.close()
        await self.embedders.close()

    def _start(self, pack: Pack) -> None:
        for name, service in _services(pack).items():
            self.supervisor.start(name, service, everywhere=name in pack.everywhere)

    def _busy(self) -> list[asyncio.Task[None]]:
        workers = (self.dispatcher, self.approvals.outcomes, self.courier.chats)
        return [*(task for worker in workers for task in worker.running), *self.supervisor.errands]


def _services(pack: Pack) -> dict[str, Service]:
    return {**pack.services, **({pack.channel.name: pack.channel.listen} if pack.channel else {})}
