"""Everything that the assistant says joins a thread's history and, in the same commit, the queue for its channel."""

import asyncio
import time
from collections.abc import Awaitable, Sequence
from dataclasses import replace
from enum import StrEnum
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Connection

from agent import threads
from agent.bus import Update
from agent.policy import Who
from agent.quiet import QuietHours
from agent.tables.outbox import outbox
from agent.threads import Thread
from memory.database import Work
from memory.events import Event, File, Kind
from memory.log import find

if TYPE_CHECKING:
    from agent.assistant import Assistant

T = TypeVar("T")
TOPIC = "@outbox"
CHANNEL_ORDER = ("telegram", "email", "sms")


class Delivery(StrEnum):
    WAITING = "waiting"
    SENDING = "sending"
    SENT = "sent"
    FAILED = "failed"
    UNKNOWN = "unknown"  # it may have arrived, and sending again could double it
    DROPPED = "dropped"  # it went stale while it waited


def reply_update(event: Event) -> Update:
    return Update(event.thread, "reply", event.text, {**event.data, "id": event.id, "untrusted": event.untrusted})


class Outbox:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self.quiet_hours: QuietHours | None = None

    def stage(
        self,
        connection: Connection,
        thread: Thread,
        event: Event,
        files: Sequence[File] = (),
        *,
        due: float | None = None,
        expires: float | None = None,
        unprompted: str = "",
    ) -> Event:
        """Within the caller's transaction. That goes through `commit`, and returns this event.

        `unprompted` is the kind of a message that nobody asked for, which quiet hours may hold back.
        """
        if thread.channel in (threads.LOCAL, threads.BACKGROUND):
            return self._assistant.log.add(connection, event, files)
        due, state = due or time.time(), Delivery.WAITING
        if unprompted and self.quiet_hours:
            due = self.quiet_hours.release(unprompted, due, self._assistant.settings.owner.timezone)
            if expires and due > expires:  # nobody will read it, so the model must not think that it was said
                event, state = replace(event, kind=Kind.RECEIPT), Delivery.DROPPED
        event = self._assistant.log.add(connection, event, files)
        row = {"event": event.id, "channel": thread.channel, "address": thread.address, "expires": expires}
        connection.execute(outbox.insert(), {**row, "state": state, "due": due})
        return event

    def commit(self, work: Work[T]) -> Awaitable[T]:
        """Announces the event that `work` staged, if it returns one, even if the caller is stopped meanwhile."""
        committed = self._assistant.database.write(work)
        committed.add_done_callback(self._announce)
        return asyncio.shield(committed)

    def _announce(self, committed: asyncio.Future[Any]) -> None:
        if committed.exception() or not (event := committed.result()):
            return
        self._assistant.bus.publish(reply_update(event))
        if event.source not in (threads.LOCAL, threads.BACKGROUND):
            self._assistant.bus.publish(Update(TOPIC))

    async def post(
        self,
        thread: Thread,
        text: str,
        *,
        key: str | None = None,
        untrusted: bool = False,
        files: Sequence[File] = (),
        due: float | None = None,
        expires: float | None = None,
        unprompted: str = "",
        kind: Kind = Kind.REPLY,
        **data: Any,
    ) -> Event:
        """Says something outside a turn, once per key. A RECEIPT stays out of prompts and of search."""

        def store(connection: Connection) -> Event | None:
            if find(connection, key):
                return None
            stored = threads.ensure(connection, thread)
            event = stored.event(kind, text, untrusted=untrusted, key=key, speaker=self.speaker, data=data)
            return self.stage(connection, stored, event, files, due=due, expires=expires, unprompted=unprompted)

        event = await self.commit(store) or await self._assistant.database.read(partial(find, key=key))
        assert event
        return event

    async def owner_thread(self, *, avoiding: str = "", proven: bool = False) -> Thread:
        """Where the owner is best reached: the preferred channel, another that knows them, or the main thread."""
        channels = self._assistant.registry.channels
        for name in dict.fromkeys((self._assistant.settings.owner.preferred_channel, *CHANNEL_ORDER, *channels)):
            channel = channels.get(name)
            fits = channel and name != avoiding and (channel.proves_owner or not proven)
            if channel and fits and (thread := await channel.conversation("owner")):
                return thread
        return Thread("main")

    async def report(self, event: Event, channel: str, address: str, state: Delivery, reason: str) -> None:
        """Tells the owner, once, that a message failed. If they have no other channel, it tries the same one too."""
        thread = await self._assistant.threads.get(event.thread)
        hint = thread and thread.who is Who.STRANGER and event.kind == Kind.RECEIPT  # or strangers could pester
        if hint or event.data.get("about_delivery"):  # a notice about a notice would never end
            return
        outcome = "was not delivered" if state is Delivery.FAILED else "may not have arrived (outcome unknown)"
        notice = f"My {channel} message to {address} {outcome}: {reason.rstrip('.')}."
        if thread and thread.private and not event.untrusted:
            notice += f" It said:\n\n{event.text[:1000]}"
        elsewhere, key = await self.owner_thread(avoiding=channel), f"undelivered:{event.id}"
        if elsewhere.channel == threads.LOCAL and (same := await self.owner_on(channel)):
            await self.post(same, notice, key=f"{channel}:{key}", kind=Kind.RECEIPT, about_delivery=True)
        await self.post(elsewhere, notice, key=key, kind=Kind.RECEIPT, about_delivery=True)

    async def owner_on(self, name: str) -> Thread | None:
        """The owner's conversation on one channel."""
        channel = self._assistant.registry.channels.get(name)
        return await channel.conversation("owner") if channel else None

    @property
    def speaker(self) -> str:
        return self._assistant.settings.agent.name
