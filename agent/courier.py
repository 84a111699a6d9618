"""Takes pieces from the outbox to their channels: in order within a chat, and never blindly twice."""

import asyncio
import logging
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from agent.bus import Update
from agent.channel import Channel, Outgoing, Piece, Rejected, RetryLater
from agent.dispatcher import Workers
from agent.outbox import TOPIC, Delivery
from agent.supervisor import cancel, describe
from agent.tables.outbox import outbox
from memory.events import File
from memory.faults import StorageFault
from memory.log import fetch
from memory.tables.log import events, files

if TYPE_CHECKING:
    from agent.assistant import Assistant

logger = logging.getLogger(__name__)
Chat = tuple[str, str]  # a channel's name and an address
Queued = Row[*tuple[Any, ...]]
PATIENCE = 24 * 3600  # how long a service may keep saying "later"
LONGEST_RETRY = 300
UNFINISHED = (outbox.c.state == Delivery.WAITING) | (outbox.c.state == Delivery.SENDING)

# Built once, because these are on the path of every reply.
_SOONEST = (
    select(outbox.c.channel, outbox.c.address, func.min(outbox.c.due))
    .where(UNFINISHED)
    .group_by(outbox.c.channel, outbox.c.address)
)
_NEXT = (
    select(outbox)
    .where(UNFINISHED, outbox.c.channel == bindparam("channel"), outbox.c.address == bindparam("address"))
    .order_by(outbox.c.due > bindparam("now"), outbox.c.event, outbox.c.position)
    .limit(1)
)
_EVENT = select(events).where(events.c.id == bindparam("id"))
_FILES = select(files.c.name, files.c.media_type, files.c.content).where(files.c.event == bindparam("id"))
_FILES = _FILES.order_by(files.c.id)
_CHANGE = outbox.update().where(outbox.c.id == bindparam("row"))
_CLAIM = _CHANGE.where(outbox.c.state == bindparam("was"))


class Courier:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._database = assistant.database
        self.chats: Workers[Chat] = Workers(self._drain)
        self._on_duty = False  # of several machines, one is

    async def run(self) -> None:
        self._on_duty = True
        try:
            with self._assistant.bus.subscribe(TOPIC) as news:
                while True:
                    await news.wait(await self._start_due())
        finally:  # another machine may take over
            self._on_duty = False
            await cancel(*self.chats.running)

    async def catch_up(self) -> list[asyncio.Task[None]]:
        """The deliveries under way, with those that are due and that `run` has not yet heard of."""
        if self._on_duty:
            with suppress(StorageFault):
                await self._start_due()
        return self.chats.running

    async def _start_due(self) -> float | None:
        """Returns the seconds until more may be."""
        later = []
        for channel, address, due in await self._database.rows(_SOONEST):
            if (wait := due - time.time()) > 0:
                later.append(min(wait, 60))  # the wall clock may jump, as after a laptop's sleep
            elif self._on_duty and channel in self._assistant.registry.channels:
                self.chats.wake((channel, address))
        return min(later, default=None)

    async def _drain(self, chat: Chat) -> None:
        while channel := self._assistant.registry.channels.get(chat[0]):
            if not (found := await self._database.read(lambda connection: _next(connection, chat))):
                return None
            row, message = found
            if row.due > time.time():
                return self._assistant.bus.publish(Update(TOPIC))  # so that `run` sets its alarm
            await self._deliver(channel, row, message)

    async def _deliver(self, channel: Channel, row: Queued, message: Outgoing) -> None:
        event = message.event
        may_repeat = (time.time() - row.first_tried if row.first_tried else 0) < channel.idempotent_seconds
        if row.state == Delivery.SENDING and not may_repeat:
            return await self._give_up(row, message, Delivery.UNKNOWN, "Famulus stopped while it was sending")
        if row.expires and row.expires < time.time():
            return await self._change(row, state=Delivery.DROPPED, piece=None)
        try:
            piece = await self._begin(channel, row, message)
        except Rejected as error:
            return await self._give_up(row, message, Delivery.FAILED, str(error))
        if piece is None:
            return None
        try:
            await channel.send(message, piece, f"famulus-{int(event.time * 1000)}-{event.id}-{row.position}")
        except Rejected as error:
            await self._give_up(row, message, Delivery.FAILED, str(error))
        except RetryLater as error:
            await self._retry(row, message, str(error), error.seconds)
        except Exception as error:
            if may_repeat:
                await self._retry(row, message, describe(error), None)
            else:
                await self._give_up(row, message, Delivery.UNKNOWN, describe(error))
        else:
            await self._change(row, state=Delivery.SENT, piece=None, error=None)
            await asyncio.sleep(channel.pause(row.address))

    async def _begin(self, channel: Channel, row: Queued, message: Outgoing) -> Piece | None:
        """Records that the piece is being sent. A message that is still whole becomes its pieces in the same commit."""
        try:
            first, *rest = await channel.split(message) if row.piece is None else [row.piece]
        except Exception as error:
            raise Rejected(f"it could not be put into the channel's form ({describe(error)})") from error

        def store(connection: Connection) -> bool:
            started = {"state": Delivery.SENDING, "first_tried": row.first_tried or time.time(), "piece": first}
            if not connection.execute(_CLAIM, {"row": row.id, "was": row.state, **started}).rowcount:
                return False  # it was forgotten, or another machine has it
            same = {"event": row.event, "channel": row.channel, "address": row.address, "due": row.due}
            for position, piece in enumerate(rest, 1):
                connection.execute(
                    outbox.insert().values(**same, position=position, piece=piece, state=Delivery.WAITING)
                )
            return True

        return first if await self._database.write(store) else None

    async def _retry(self, row: Queued, message: Outgoing, reason: str, seconds: float | None) -> None:
        if row.first_tried and time.time() - row.first_tried > PATIENCE:
            return await self._give_up(row, message, Delivery.FAILED, reason)
        wait = min(2**row.attempts, LONGEST_RETRY) if seconds is None else seconds
        due = time.time() + wait
        reason = self._assistant.secrets.mask(reason)
        await asyncio.gather(  # in one commit
            self._change(row, state=Delivery.WAITING, attempts=row.attempts + 1, error=reason),
            self._update(UNFINISHED & _in((row.channel, row.address)) & (outbox.c.due < due), due=due),
        )
        await asyncio.sleep(wait)  # the whole chat waits, and so do messages that come meanwhile

    async def _give_up(self, row: Queued, message: Outgoing, state: Delivery, reason: str) -> None:
        reason = self._assistant.secrets.mask(reason).rstrip(".")
        logger.error("Delivery on %s is %s: %s", row.channel, state, reason)
        await self._assistant.outbox.report(message.event, row.channel, row.address, state, reason)
        # After a refusal the rest would make no sense; after a doubt the rest is still wanted.
        these = UNFINISHED & (outbox.c.event == row.event) if state is Delivery.FAILED else outbox.c.id == row.id
        await self._update(these, state=state, error=reason, piece=None)

    async def _change(self, row: Queued, **values: Any) -> None:
        await self._database.write(lambda connection: connection.execute(_CHANGE, {"row": row.id, **values}).rowcount)

    async def _update(self, where: ColumnElement[bool], **values: Any) -> None:
        await self._database.execute(outbox.update().where(where).values(values))


def _next(connection: Connection, chat: Chat) -> tuple[Queued, Outgoing] | None:
    """The chat's first piece that is due; failing that, one that is not."""
    row = connection.execute(_NEXT, {"channel": chat[0], "address": chat[1], "now": time.time()}).first()
    if not row or not (found := fetch(connection, _EVENT, id=row.event)):
        return None
    attached = [File(*file) for file in connection.execute(_FILES, {"id": row.event})]
    return row, Outgoing(found[0], row.address, attached)


def _in(chat: Chat) -> ColumnElement[bool]:
    return (outbox.c.channel == chat[0]) & (outbox.c.address == chat[1])
