"""Texts going out, at the line's pace, and what becomes of them."""

import asyncio
import logging
import time
from collections.abc import Sequence

from agent.api import ApiFault
from agent.assistant import Assistant
from agent.channel import Outgoing, Piece
from agent.outbox import Delivery
from channels.sms.phonebook import GROUP, NAME
from channels.sms.sendblue import FAILED, Sendblue, reason
from memory.discovery import load
from memory.events import OWNER
from memory.faults import StorageFault

logger = logging.getLogger(__name__)
# Characters and a file's bytes. Sendblue's 18,996 characters hold 9,000 of any kind, however it counts them.
IMESSAGE_LIMITS, SMS_LIMITS = (9000, 100_000_000), (1600, 5_000_000)
UNDER_WAY = ("REGISTERED", "PENDING", "QUEUED", "ACCEPTED")
WATCHED, WATCH_SECONDS = "sms:sent:", 24 * 3600


class Sender:
    def __init__(self, assistant: Assistant, sendblue: Sendblue, gap: float) -> None:
        self._assistant, self._sendblue, self._gap = assistant, sendblue, gap
        self._turn, self._free_at = asyncio.Lock(), 0.0

    async def split(self, message: Outgoing) -> Sequence[Piece]:
        plain, event = await load("agent.plain"), message.event
        on_imessage = event.data.get("origin", {}).get("service") == "iMessage"
        chars, size = IMESSAGE_LIMITS if on_imessage else SMS_LIMITS
        parts = [event.data.get("subject", ""), event.text]
        parts += [
            f"({file.name} is over {size // 1_000_000} MB, too large to send here.)"
            for file in message.files
            if len(file.content) > size
        ]
        text = await asyncio.to_thread(plain.flatten, "\n\n".join(parts), untrusted=event.untrusted)
        pieces: list[Piece] = [{"text": piece} for piece in plain.cut(text, chars)]
        pieces += [{"file": index} for index, file in enumerate(message.files) if len(file.content) <= size]
        return pieces or [{"text": "(no text)"}]

    async def send(self, line: str, message: Outgoing, piece: Piece) -> None:
        address = message.address
        to = {"group_id": address.removeprefix(GROUP)} if address.startswith(GROUP) else {"number": address}
        if "text" in piece:
            body = {"content": piece["text"]}
        else:
            body = {"media_url": await self._sendblue.upload(message.files[piece["file"]])}
            body |= {"content": "(file)"} if "group_id" in to else {}  # a group's message needs some text
        async with self._turn:  # the limit is the line's, whatever the chat
            await asyncio.sleep(self._free_at - time.monotonic())
            try:
                handle = await self._sendblue.send({"from_number": line, **to, **body})
            finally:
                self._free_at = time.monotonic() + self._gap
        if handle and not message.event.data.get("about_delivery"):
            try:
                await self._assistant.state.set(WATCHED + handle, [address, message.event.id, time.time()])
            except StorageFault as fault:  # the text has gone all the same
                logger.error("A text's delivery will not be followed: %s", fault)

    async def follow_up(self) -> None:
        """Sendblue takes a text first, and learns only later that the carrier will not."""
        state, outbox = self._assistant.state, self._assistant.outbox
        for handle, (address, event, sent) in (await state.under(WATCHED)).items():
            try:
                answer = await self._sendblue.status(handle)
            except ApiFault:  # it is asked again after the next poll, which shows any trouble with the service
                answer = {"status": UNDER_WAY[0]}
            if answer.get("status") in UNDER_WAY and time.time() - sent < WATCH_SECONDS:
                continue
            if answer.get("status") in FAILED and (text := await self._assistant.log.get(event, OWNER)):
                await outbox.report(text, NAME, address, Delivery.FAILED, reason(answer))
            await state.set(WATCHED + handle, None)
