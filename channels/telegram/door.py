"""Decides who is let in. Nothing that is turned away here is stored, or reaches a model."""

import time
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agent.assistant import Assistant
from agent.people import LockedOut, Person, Standing, WrongCode, code_in
from channels.telegram.chats import Chats, thread_of
from channels.telegram.content import borrowed
from channels.telegram.menu import Menu
from channels.telegram.settings import Settings
from memory.events import Kind
from memory.log import find

if TYPE_CHECKING:
    from aiogram.types import Chat, Message, User

HINT_SECONDS = 3600
HINT = "I am a private assistant. If you have a pairing code, send it here."
GROUP_HINT = "I answer in this group once my owner has addressed me here."
WELCOME = {
    Standing.OWNER: "Paired: you are my owner. /help lists the commands.",
    Standing.MEMBER: "Paired: you are a member, with a conversation and a memory of your own.",
}


class Door:
    def __init__(self, assistant: Assistant, settings: Settings, chats: Chats, menu: Menu) -> None:
        self._assistant = assistant
        self._settings = settings
        self._chats = chats
        self._menu = menu

    async def admit(self, message: "Message", key: str) -> Person | None:
        if not (person := await self.meet(message.chat, None if message.sender_chat else message.from_user)):
            return None
        private = message.chat.type == "private"
        stranger = person.standing == Standing.STRANGER  # who may well forward the invitation that they were sent
        code = code_in(message.text or "") if private and (stranger or not borrowed(message)) else None
        if code and (stranger or await self._chats.people.is_owners(code)):
            await self._pair(person, code, key)
        elif stranger:
            await self._hint(person, HINT if private else GROUP_HINT)
        else:
            return person
        return None

    async def meet(self, chat: "Chat", sender: "User | None") -> Person | None:
        """Notes the chat's name. A group is let in by the owner's first word in it, or by being listed."""
        person = await self._chats.who(chat.id)
        if not self._chats.heard(person):
            return None
        given = self._assistant.log.clean(" ".join(chat.full_name.split())[:64])
        name = person.name if person.name and person.standing == Standing.MEMBER else given  # the owner chose that one
        news: dict[str, Any] = {"name": name, "handle": chat.username or ""}
        if chat.id < 0 and person.standing == Standing.STRANGER:
            by_owner = sender and sender.id == await self._chats.owner()
            news |= {"standing": Standing.GROUP} if by_owner or self._settings.allowed_chat_ids else {}
        if (met := replace(person, **news)) != person:
            # A member whom only the settings name must not stay one when they no longer do.
            stored = replace(person, standing=Standing.STRANGER) if chat.id in self._settings.owner_id else person
            await self._chats.people.update(stored, **news)
        return met

    async def _pair(self, person: Person, code: str, key: str) -> None:
        if await self._assistant.database.read(lambda connection: find(connection, key)):
            return None  # a try that is delivered again counts once
        try:
            standing = await self._chats.people.redeem(code, person, person)
        except WrongCode as fault:
            return await self._tell(person, str(fault), key)
        except LockedOut as fault:
            return await self._hint(person, str(fault), "locked")
        paired = await self._chats.who(int(person.address))
        overruled = "The owner is set by TELEGRAM_OWNER_ID, so a code cannot change that."
        await self._tell(paired, WELCOME[standing] if paired.standing == standing else overruled, key)
        await self._menu.publish()

    async def _hint(self, person: Person, text: str, kind: str = "hint") -> None:
        await self._tell(person, text, f"telegram:{kind}:{person.address}:{int(time.time() // HINT_SECONDS)}")

    async def _tell(self, person: Person, text: str, key: str) -> None:
        await self._assistant.outbox.post(thread_of(person), text, key=key, kind=Kind.RECEIPT)
