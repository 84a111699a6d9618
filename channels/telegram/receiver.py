"""Takes one update to the inbox. When `take` returns, the update may be acknowledged."""

import asyncio
import logging
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from agent.assistant import Assistant
from agent.channel import Incoming
from agent.command import parse_command
from agent.people import Standing
from agent.threads import Thread
from channels.telegram.chats import NAME, Chats, thread_of
from channels.telegram.content import Content, Reader, borrowed, replied_to, written
from channels.telegram.door import Door
from channels.telegram.menu import Menu
from channels.telegram.settings import Settings
from channels.telegram.wire import Wire
from memory.events import Kind
from memory.faults import Fault, StorageFault
from memory.log import find

if TYPE_CHECKING:
    from aiogram.types import CallbackQuery, Message, MessageGenerationStopped, Update, User

logger = logging.getLogger(__name__)
KINDS = ("message", "edited_message", "callback_query", "my_chat_member", "stopped_message_generation")
GATHER_SECONDS = 1.5  # an album, or a run of forwards, has no end marker
PART_CHARS = 2000  # Telegram's apps send a long text in parts, so one of this length may have more behind it
SPOKEN = "text photo voice audio document sticker location venue contact poll video video_note animation unknown"


class Receiver:
    def __init__(self, assistant: Assistant, settings: Settings, wire: Wire, chats: Chats, menu: Menu) -> None:
        self._assistant = assistant
        self._wire = wire
        self._chats = chats
        self._menu = menu
        self._door = Door(assistant, settings, chats, menu)
        self._account = f"{NAME}:{settings.bot_token.partition(':')[0]}"
        self._in_order: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._gathering: dict[str, asyncio.Task[None]] = {}

    async def take(self, raw: Mapping[str, Any]) -> None:
        bot = await self._wire.bot()
        await bot.me()  # so that Telegram's own failure is not taken for the update's
        try:
            if update := bot.parse(raw):
                await self._take(update)
        except StorageFault:
            raise
        except Exception:  # or it would come back for ever, and hold up all behind it
            logger.exception("A Telegram update could not be taken")

    async def _take(self, update: "Update") -> None:
        if message := update.message or update.edited_message:
            async with self._in_order.setdefault(message.chat.id, asyncio.Lock()):
                await self._message(message, edited=not update.message)
        elif update.callback_query:
            await self._press(update.callback_query)
        elif update.stopped_message_generation:
            await self._stop(update.stopped_message_generation)
        elif (change := update.my_chat_member) and change.chat.type in ("group", "supergroup"):
            if change.new_chat_member.status in ("left", "kicked"):
                await self._chats.people.update(await self._chats.who(change.chat.id), standing=Standing.STRANGER)
            else:
                await self._door.meet(change.chat, change.from_user)

    async def _message(self, message: "Message", *, edited: bool) -> None:
        chat = message.chat
        if message.migrate_to_chat_id or message.migrate_from_chat_id:
            return await self._chats.move(
                message.migrate_from_chat_id or chat.id, message.migrate_to_chat_id or chat.id
            )
        words: str | None = written(message)
        # An edit that changes no word has the key of the original, and so is not taken again.
        key = f"{self._account}:{chat.id}:{message.message_id}:{zlib.crc32(written(message).encode(errors='replace'))}"
        if chat.type != "private":
            words = self._addressed(message, await (await self._wire.bot()).me())
        if words is None or message.content_type not in SPOKEN.split():
            return None
        if not (person := await self._door.admit(message, key)):
            return None
        thread = thread_of(person, message.message_thread_id if message.is_topic_message else None)
        if thread.private and words == "/start":  # until now Telegram knew no such chat to set a menu in
            self._assistant.supervisor.spawn(self._menu.publish())
        if edited and words and not parse_command(words):
            words = f"[Edited my earlier message to:] {words}"
        sender = message.sender_chat or message.from_user
        speaker = None if thread.private else sender.full_name if sender and chat.id < 0 else person.name
        long = len(message.text or "") > PART_CHARS and not parse_command(words)
        held = bool(message.media_group_id or message.forward_origin or long)
        origin = {"message": message.message_id} if chat.id < 0 else {}
        complain = partial(self._assistant.outbox.post, thread, key=f"{key}:problem", kind=Kind.RECEIPT, origin=origin)
        try:
            content = await self._read(message, thread, words, key)
            if content.problem:
                await complain(content.problem)
            if content.words:
                incoming = Incoming(thread, content.words, key, speaker, "", content.attachments, origin=origin)
                await self._assistant.inbox.receive(incoming, wake=not held)
        except StorageFault:
            raise
        except Exception:
            await complain("I could not read that message; please send it again.")
            raise
        finally:
            if held:
                if earlier := self._gathering.get(thread.id):
                    earlier.cancel()
                self._gathering[thread.id] = self._assistant.supervisor.spawn(self._gather(thread, chat.id))

    async def _read(self, message: "Message", thread: Thread, words: str, key: str) -> Content:
        if not message.text and await self._assistant.database.read(lambda connection: bool(find(connection, key))):
            return Content("")  # it has been downloaded and transcribed before
        return await Reader(self._assistant, await self._wire.bot(), thread).read(message, words)

    async def _gather(self, thread: Thread, chat: int) -> None:
        await asyncio.sleep(GATHER_SECONDS)
        async with self._in_order.setdefault(chat, asyncio.Lock()):  # a further part may still be downloading
            del self._gathering[thread.id]
            self._assistant.dispatcher.wake((thread.id, False))

    def _addressed(self, message: "Message", me: "User") -> str | None:
        """A group message's words without the bot's name, or None if they are not meant for it."""
        words, earlier = written(message), replied_to(message)
        if not borrowed(message) and (typed := parse_command(words)):
            bot = words.split()[0].partition("@")[2].lower()
            meant = bot == (me.username or "").lower() if bot else typed[0] in self._assistant.registry.commands
            return words if meant else None
        rest, mentions = re.subn(rf"(?<!\w)@{me.username}\b[,:]? ?", "", words, flags=re.IGNORECASE)
        if mentions and not borrowed(message):
            return rest.strip() or ("[Called you]" if message.text else "")
        if earlier and earlier.from_user and earlier.from_user.id == me.id:
            return words
        return None

    async def _press(self, query: "CallbackQuery") -> None:
        """A button is a command of the owner's, in the owner's own chat. Its data is whatever the client sent."""
        shown: Any = query.message
        person = await self._chats.who(query.from_user.id)
        owners = person.standing == Standing.OWNER and self._chats.heard(person)
        valid = bool(owners and shown and shown.chat.id == query.from_user.id and parse_command(query.data or ""))
        if valid:
            topic = shown.message_thread_id if getattr(shown, "is_topic_message", False) else None
            pressed = Incoming(thread_of(person, topic), query.data or "", f"{self._account}:press:{query.id}")
            await self._assistant.inbox.receive(pressed)
        with suppress(Fault):
            refusal = None if valid else "Only my owner can press that."
            await self._wire.call("answer_callback_query", callback_query_id=query.id, text=refusal, request_timeout=5)
        if valid and (markup := getattr(shown, "reply_markup", None)):
            left = [row for row in markup.inline_keyboard if all(key.callback_data != query.data for key in row)]
            where = {"chat_id": shown.chat.id, "message_id": shown.message_id, "request_timeout": 5}
            with suppress(Fault):
                await self._wire.call("edit_message_reply_markup", reply_markup={"inline_keyboard": left}, **where)

    async def _stop(self, stopped: "MessageGenerationStopped") -> None:
        person = await self._chats.who(stopped.chat.id)
        if person.standing in (Standing.OWNER, Standing.MEMBER) and self._chats.heard(person):
            key = f"{self._account}:stop:{stopped.chat.id}:{stopped.draft_id}"
            await self._assistant.inbox.receive(Incoming(thread_of(person, stopped.message_thread_id), "/stop", key))
