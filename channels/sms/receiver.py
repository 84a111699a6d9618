"""Texts coming in, by webhook or by polling. Whichever is first stores a text, and the other finds it stored."""

import asyncio
import logging
import re
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from weakref import WeakValueDictionary

from agent.assistant import Assistant
from agent.channel import Attachment, Incoming
from agent.command import parse_command
from agent.ledger import Account
from agent.people import LockedOut, Person, Standing, WrongCode, code_in
from agent.taint import defuse
from channels.attachments import read_attachment
from channels.sms.phonebook import GROUP, Phonebook, thread_of
from channels.sms.sendblue import Message, Sendblue
from channels.sms.settings import Settings
from memory.events import Kind
from memory.faults import Fault, StorageFault
from memory.log import find

logger = logging.getLogger(__name__)
OVERLAP_SECONDS = 300  # a text can be listed after a later one
LINK_PREVIEW = ".pluginPayloadAttachment"  # iMessage sends one beside each link
_REACTED = (
    r"(?:Liked|Loved|Disliked|Laughed at|Emphasi[sz]ed|Questioned|Removed an? [a-z ]{1,20} from"
    r"|(?:Reacted |Removed )?[^\w\s]{1,12} (?:to|from)|Reacted with a sticker to)"
)
_TARGET = r"""(?:“[^“”]*(?:“[^“”]*”[^“”]*)*”|"[^"]*"|an? (?:image|photo|movie|video|attachment|audio message))"""
TAPBACK = re.compile(f"{_REACTED} {_TARGET}")
WELCOME = "Paired: you are a member, with a conversation and a memory of your own."


def is_tapback(text: str) -> bool:
    return bool(TAPBACK.fullmatch(text.replace("\u200a", "").replace("\u200b", "").strip()))


class Receiver:
    def __init__(self, assistant: Assistant, settings: Settings, sendblue: Sendblue, phonebook: Phonebook) -> None:
        self._assistant, self._settings = assistant, settings
        self._sendblue, self._phonebook = sendblue, phonebook
        self._chats = WeakValueDictionary[str, asyncio.Lock]()

    async def poll(self) -> None:
        """The place is kept by the service's clock, with the handles past it, so that a forgotten text stays so."""
        state, line = self._assistant.state, await self._phonebook.line()
        if not (place := await state.get(key := f"sms:place:{line}")):  # only the first set-up skips history
            await state.set(key, place := {"since": time.time(), "seen": []})
        since, seen, listed = place["since"], set(place["seen"]), []
        async for message in self._sendblue.received(line, since):
            listed.append(handle := message.get("message_handle"))
            if handle not in seen:
                await self.take(message)
            with suppress(KeyError, TypeError, ValueError):
                sent = datetime.fromisoformat(message["date_sent"]).timestamp()
                since = max(since, min(sent, time.time()) - OVERLAP_SECONDS)
        if (reached := {"since": since, "seen": listed}) != place:
            await state.set(key, reached)

    async def take(self, message: Message) -> None:
        """Passes over reports on our own texts, and texts to the account's other lines."""
        texts = {name: self._assistant.log.clean(value) for name, value in message.items() if isinstance(value, str)}
        fields = {name: value.strip() for name, value in texts.items() if value.strip()}
        if message.get("is_outbound") or not {"message_handle", "from_number"} <= fields.keys():
            return
        book, line = self._phonebook, await self._phonebook.line()
        sender = await book.address(fields["from_number"])
        if sender == line or await book.address(fields.get("sendblue_number", line)) != line:
            return
        address = GROUP + fields["group_id"] if "group_id" in fields else sender
        key = f"sms:{line}:{fields['message_handle']}"
        async with self._chats.setdefault(address, asyncio.Lock()):  # a text waits for the photo that came before it
            if await self._assistant.database.read(lambda connection: find(connection, key)):
                return
            chat, speaker = await book.who(address), await book.who(sender)
            try:
                await self._hear(fields, chat, speaker, key)
            except StorageFault:
                raise
            except Exception:  # or it would come back at every poll, and hold up all behind it
                logger.exception("A text could not be taken")
                if chat.standing != Standing.STRANGER:
                    await self._tell(chat, "I could not read that text; please send it again.", key)

    async def _hear(self, fields: dict[str, str], chat: Person, sender: Person, key: str) -> None:
        assistant, in_group = self._assistant, chat.address.startswith(GROUP)
        text, media = fields.get("content", "").replace("\ufffc", "").strip(), fields.get("media_url", "")
        media = "" if media.endswith(LINK_PREVIEW) else media
        if not (text or media):
            return
        tapback = is_tapback(text)  # it quotes words that are not the sender's
        addressed = not tapback and (not in_group or self._names_us(text))
        if in_group:
            chat = replace(chat, name=assistant.log.clean(" ".join(fields.get("group_display_name", "").split())[:64]))
            if addressed and sender.standing == Standing.OWNER:
                chat = replace(chat, standing=Standing.GROUP)
                await self._phonebook.people.update(chat, standing=Standing.GROUP)
        await self._phonebook.note(chat)
        if chat.standing == Standing.STRANGER and addressed and not in_group:
            if (code := code_in(text)) and await self._pair(chat, code, key):
                return
            if reply := self._settings.stranger_reply:
                await self._tell(chat, reply, f"sms:stranger:{chat.address}:{int(time.time() // 86400)}")

        answer, thread = addressed and chat.standing != Standing.STRANGER, thread_of(chat)
        attachments = [Attachment("a file", f"A file that was not opened: {media}")] if media else []
        if media and answer:
            try:
                attachments = [
                    await read_attachment(assistant, await self._sendblue.download(media), Account.of(thread))
                ]
            except StorageFault:
                raise
            except Fault as fault:
                await self._tell(chat, defuse(str(fault)), f"{key}:unreadable")
                attachments, answer = [Attachment("a file", str(fault))], bool(text)
        speaker = None if thread.private else sender.name or sender.address
        origin = {"service": fields.get("service", "")}
        await assistant.inbox.receive(
            Incoming(
                thread, text, key, speaker, attachments=attachments, untrusted=tapback, answer=answer, origin=origin
            )
        )

    def _names_us(self, text: str) -> bool:
        name = re.escape(self._assistant.settings.agent.name)
        return bool(parse_command(text) or re.search(rf"(?<!\w){name}(?!\w)", text, re.IGNORECASE))

    async def _pair(self, person: Person, code: str, key: str) -> bool:
        """Whether that is the end of the text. A wrong code is kept like any stranger's words, with no reply."""
        try:
            standing = await self._phonebook.people.redeem(code, person, person)
        except (WrongCode, LockedOut) as fault:
            return isinstance(fault, LockedOut)
        paired = await self._phonebook.who(person.address)
        await self._phonebook.note(paired)
        refusal = "That code is now used up. The owner's number is set by OWNER_PHONE, and a code cannot change it."
        await self._tell(paired, WELCOME if standing is Standing.MEMBER else refusal, key)
        return True

    async def _tell(self, chat: Person, text: str, key: str) -> None:
        await self._assistant.outbox.post(thread_of(chat), text, key=key, kind=Kind.RECEIPT)
