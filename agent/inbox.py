"""Where every listener puts what it hears. A message is stored before anyone acknowledges it."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from agent import threads
from agent.bus import Update
from agent.channel import Incoming
from agent.command import parse_command
from agent.outbox import reply_update
from agent.policy import Who
from agent.tables.threads import pending
from memory.events import Event, Kind
from memory.faults import Fault, StorageFault
from memory.log import find
from memory.tables.log import events

if TYPE_CHECKING:
    from agent.assistant import Assistant

MESSAGE_BYTES = 1_000_000
_ENQUEUE = pending.insert()


class TooLarge(Fault):
    pass


class KeyReused(Fault):
    pass


class Stopping(Fault):
    pass


@dataclass(frozen=True, slots=True)
class Accepted:
    event: Event
    new: bool


def enqueue(connection: Connection, event: Event, *, urgent: bool = False) -> None:
    connection.execute(_ENQUEUE, {"event": event.id, "thread": event.thread, "urgent": urgent})


class Inbox:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant

    async def receive(self, message: Incoming, *, wake: bool = True) -> Accepted:
        """Returns once the message is on disk. With `wake` off, the caller wakes the thread, as after an album."""
        if len(message.text.encode(errors="replace")) > MESSAGE_BYTES:
            raise TooLarge("A message can be at most 1 MB; send a shorter one, or attach it as a file.")
        assistant, thread = self._assistant, message.thread
        typed = None if message.untrusted or not message.answer else parse_command(message.text)
        urgent = bool(typed and (command := assistant.registry.commands.get(typed[0])) and command.urgent)
        from_owner = thread.who.reaches(Who.CALLER)
        speaker = message.speaker or (assistant.settings.owner.name or "owner" if from_owner else "someone")
        common = {"speaker": speaker, "source": message.source or thread.channel}

        def store(connection: Connection) -> Accepted:
            if earlier := find(connection, message.key):
                return Accepted(earlier, new=False)
            threads.ensure(connection, thread)
            for attachment in message.attachments:
                file = attachment.file
                data = {"label": attachment.label, "image": bool(file and file.media_type.startswith("image/"))}
                part = thread.event(
                    Kind.ATTACHMENT, attachment.text, untrusted=attachment.untrusted, data=data, **common
                )
                part = assistant.log.add(connection, part, [file] if file else [])
                if message.answer and not typed:
                    enqueue(connection, part)
            event = thread.event(
                Kind.COMMAND if typed else Kind.MESSAGE,
                message.text,
                untrusted=message.untrusted or not from_owner,
                key=message.key,
                data={"origin": message.origin} if message.origin else {},
                **common,
            )
            event = assistant.log.add(connection, event)
            if message.answer:
                enqueue(connection, event, urgent=urgent)
            return Accepted(event, new=True)

        committed = assistant.database.write(store)
        if wake and message.answer:  # a callback, so that a caller who hangs up cannot strand the message
            committed.add_done_callback(lambda _: assistant.dispatcher.wake((thread.id, urgent)))
        accepted = await asyncio.shield(committed)
        if not accepted.new and thread.channel == threads.LOCAL:
            same = (accepted.event.thread, accepted.event.text) == (thread.id, assistant.log.clean(message.text))
            if not same:
                raise KeyReused("That idempotency key was used for a different message; send this one with a new key.")
        return accepted

    async def converse(self, message: Incoming) -> AsyncIterator[Update]:
        """Receives a message and follows its turn. The first update is `accepted`, and the last is the `reply`."""
        with self._assistant.bus.subscribe(message.thread.id) as updates:
            accepted = await self.receive(message)
            yield Update(message.thread.id, "accepted", data={"answers": [accepted.event.id]})
            if not accepted.new and (reply := await self.reply_to(accepted.event)):
                yield reply_update(reply)
                return
            async for update in updates:
                if update.kind == "nudge" and (reply := await self.reply_to(accepted.event)):
                    update = reply_update(reply)
                if update.kind == "stalled":
                    raise StorageFault(f"{update.text} Your message is stored, and will be answered then.")
                if accepted.event.id in update.data.get("answers", ()):
                    yield update
                    if update.kind == "reply":
                        return
        raise Stopping("Famulus is stopping. Your message is stored, and will be answered at the next start.")

    async def ask(self, message: Incoming) -> Update:
        """Receives a message and waits for its reply."""
        return [update async for update in self.converse(message) if update.kind == "reply"][0]  # noqa: RUF015

    async def reply_to(self, message: Event) -> Event | None:
        later = select(events).where(events.c.thread == message.thread, events.c.kind.in_((Kind.REPLY, Kind.RECEIPT)))
        after = message.id
        while page := await self._assistant.log.select(
            later.where(events.c.id > after).order_by(events.c.id).limit(50)
        ):
            for reply in page:
                if message.id in reply.data.get("answers", ()):
                    return reply
            after = page[-1].id
        return None
