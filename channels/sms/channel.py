import asyncio
import time
from collections.abc import Mapping, Sequence
from contextlib import aclosing

from agent import webhooks
from agent.assistant import Assistant
from agent.channel import Outgoing, Piece, Rejected
from agent.threads import Thread
from channels.sms.phonebook import NAME, Phonebook, thread_of
from channels.sms.receiver import Receiver
from channels.sms.sendblue import Sendblue
from channels.sms.sender import Sender
from channels.sms.settings import Settings
from memory.events import OWNER
from memory.faults import Fault


class Sms:
    name = NAME
    proves_owner = False  # a caller's number can be forged
    idempotent_seconds = 0.0

    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._settings = settings
        self._sendblue = Sendblue(settings.api_url, settings.api_key, settings.api_secret)
        self._phonebook = Phonebook(assistant, settings.phone_number)
        self._receiver = Receiver(assistant, settings, self._sendblue, self._phonebook)
        self._sender = Sender(assistant, self._sendblue, settings.send_interval)

    async def listen(self) -> None:
        """It polls beside a webhook too, because Sendblue gives up on a webhook after a few tries."""
        while True:
            await self._receiver.poll()
            await self._phonebook.owner()  # so that /status shows a wrong OWNER_PHONE
            await self._sender.follow_up()
            await asyncio.sleep(self._settings.poll_interval)

    async def webhook(self, headers: Mapping[str, str], body: bytes) -> None:
        webhooks.check_secret(headers.get("sb-signing-secret"), self._settings.webhook_secret)
        await self._receiver.take(webhooks.payload(body))

    async def conversation(self, to: str) -> Thread | None:
        person = await self._phonebook.find(to)
        return thread_of(person) if person else None

    async def split(self, message: Outgoing) -> Sequence[Piece]:
        await self._phonebook.note(await self._phonebook.who(message.address))
        return await self._sender.split(message)

    def pause(self, address: str) -> float:
        return self._settings.send_interval

    async def send(self, message: Outgoing, piece: Piece, key: str) -> None:
        try:
            line = await self._phonebook.line()
            former = message.event.audience == OWNER and message.address != await self._phonebook.owner()
        except Fault as fault:
            raise Rejected(str(fault)) from None
        if former:
            raise Rejected("that number is no longer the owner's")
        await self._sender.send(line, message, piece)

    async def check(self) -> str:
        line, owner = await self._phonebook.line(), await self._phonebook.owner()
        async with aclosing(self._sendblue.received(line, time.time())) as messages:
            await anext(messages, None)
        if not owner:
            raise Fault("Sendblue answers, but every text counts as a stranger's; set OWNER_PHONE to your number.")
        return f"{line} hears {owner} by {'webhook and ' if self._settings.webhook_secret else ''}polling"

    async def close(self) -> None:
        await self._sendblue.close()
