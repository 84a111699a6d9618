"""The channel: where updates come from, by polling or by webhook."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from itertools import takewhile

from agent.assistant import Assistant
from agent.channel import Outgoing, Piece
from agent.supervisor import cancel
from agent.threads import Thread
from agent.webhooks import check_secret, payload
from channels.telegram.chats import NAME, Chats
from channels.telegram.drafts import Drafts
from channels.telegram.menu import Menu
from channels.telegram.receiver import KINDS, Receiver
from channels.telegram.sender import Sender
from channels.telegram.settings import Settings
from channels.telegram.wire import Wire
from memory.faults import Fault

SLOW_SECONDS = 0.4  # after which newer updates are fetched beside one that is still being taken
WATCH_SECONDS = 60


class Telegram:
    name = NAME
    proves_owner = True
    idempotent_seconds = 0.0

    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._settings = settings
        self._wire = wire = Wire(settings)
        self.chats = chats = Chats(assistant, settings)
        self.drafts = Drafts(assistant, wire, chats)
        self._menu = Menu(assistant, wire, chats)
        self._sender = Sender(wire, chats)
        self._receiver = Receiver(assistant, settings, wire, chats, self._menu)

    async def listen(self) -> None:
        await (await self._wire.bot()).me()
        await self._menu.publish()
        await (self._watch_webhook() if self._settings.webhook_url else self._poll())

    async def _poll(self) -> None:
        """Telegram offers an update again until an offset passes it, and the offset passes only what is on disk."""
        bot, offset = await self._wire.bot(), None
        taking: dict[int, asyncio.Task[None]] = {}
        await bot.call("delete_webhook")
        try:
            while True:
                for update in await bot.updates(offset, KINDS):
                    if update["update_id"] not in taking:
                        taking[update["update_id"]] = asyncio.create_task(self._receiver.take(update))
                if taking:
                    await asyncio.wait(taking.values(), timeout=SLOW_SECONDS)
                offset = None  # it is sent once only, because after a quiet week the ids may start lower
                for number in list(takewhile(lambda number: taking[number].done(), sorted(taking))):
                    taking.pop(number).result()
                    offset = number + 1
        finally:
            await cancel(*taking.values())

    async def _watch_webhook(self) -> None:
        url, secret = self._settings.webhook_url, self._settings.webhook_secret
        await self._wire.call("set_webhook", url=url, secret_token=secret, allowed_updates=list(KINDS))
        while True:
            await self._check_webhook()
            await asyncio.sleep(WATCH_SECONDS)

    async def _check_webhook(self) -> None:
        info = await self._wire.call("get_webhook_info")
        if info.url != self._settings.webhook_url:
            raise Fault("The bot's webhook is not TELEGRAM_WEBHOOK_URL; see that no other program uses the token.")
        failed = info.last_error_date.timestamp() if info.last_error_date else 0
        if info.pending_update_count and time.time() - failed < 5 * WATCH_SECONDS:
            raise Fault(f"Telegram cannot reach TELEGRAM_WEBHOOK_URL ({info.last_error_message}).")

    async def webhook(self, headers: Mapping[str, str], body: bytes) -> None:
        check_secret(headers.get("x-telegram-bot-api-secret-token"), self._settings.webhook_secret)
        await self._receiver.take(payload(body))

    async def conversation(self, to: str) -> Thread | None:
        return await self.chats.conversation(to)

    async def split(self, message: Outgoing) -> Sequence[Piece]:
        return await self._sender.split(message)

    def pause(self, address: str) -> float:
        return self._sender.pause(address)

    async def send(self, message: Outgoing, piece: Piece, key: str) -> None:
        await self._sender.send(message, piece)

    async def status(self) -> str:
        return "" if await self.chats.owner() else "no owner yet; `/pair owner` in the chat makes a code for the bot"

    async def check(self) -> str:
        me, owner = await self._wire.call("get_me"), await self.chats.owner()
        if owner and not self.chats.heard(await self.chats.who(owner)):
            raise Fault(f"TELEGRAM_ALLOWED_CHAT_IDS shuts the owner out; add {owner} to it.")
        way = "by webhook" if self._settings.webhook_url else "by polling"
        return f"@{me.username}, {way}; {await self.status() or f'the owner is {owner}'}"

    async def close(self) -> None:
        await self._wire.close()
