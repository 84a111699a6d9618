"""Which thread a chat is. An address is a chat's id, followed by `/TOPIC` in a chat that has topics."""

import asyncio
import re
import sys
from dataclasses import replace

from agent.assistant import Assistant
from agent.people import OWNER_CODE_SECONDS, People, Person, Standing, announcement
from agent.policy import Who
from agent.threads import Thread
from channels.telegram.settings import Settings
from memory.events import OWNER
from memory.faults import Fault

NAME = "telegram"


def parts_of(address: str) -> tuple[int, int | None]:
    chat, _, topic = address.partition("/")
    return int(chat), int(topic) if topic else None


def thread_of(person: Person, topic: int | None = None) -> Thread:
    """A chat's topics are threads of their own, with one memory."""
    chat, suffix = person.chat, f"/{topic}" if topic else ""
    who = Who.MEMBER if person.standing == Standing.GROUP else Who(person.standing)
    return Thread(chat + suffix, NAME, person.address + suffix, who, OWNER if who is Who.OWNER else chat)


class Chats:
    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self.people = People(assistant.database)
        self._settings = settings

    async def owner(self) -> int | None:
        if self._settings.owner_id:
            return self._settings.owner_id[0]
        paired = await self.people.owner(NAME)
        return int(paired.address) if paired else None

    async def who(self, chat: int) -> Person:
        """The settings come before what pairing has stored."""
        person, named = await self.people.get(NAME, str(chat)), self._settings.owner_id
        if chat in named:
            return replace(person, standing=Standing.OWNER if chat == named[0] else Standing.MEMBER)
        if named and person.standing == Standing.OWNER:
            return replace(person, standing=Standing.STRANGER)
        return person

    def heard(self, person: Person) -> bool:
        allowed = self._settings.allowed_chat_ids
        return not allowed or int(person.address) in allowed or int(person.moved_to or 0) in allowed

    async def current(self, chat: int) -> int:
        """A group gets a new id when it becomes a supergroup."""
        return int((await self.who(chat)).moved_to or chat) if chat < 0 else chat

    async def move(self, old: int, new: int) -> None:
        await self.people.update(await self.who(old), moved_to=str(new))

    async def conversation(self, to: str) -> Thread | None:
        if to == "owner":
            owner = await self.owner()
            return thread_of(Person(NAME, str(owner), Standing.OWNER)) if owner else None
        if re.fullmatch(r"-?[1-9][0-9]{0,17}(/[1-9][0-9]{0,9})?", to):
            chat, topic = parts_of(to)
            return thread_of(await self.who(chat), topic)
        found = [person for person in await self.people.called(to) if person.channel == NAME]
        if len(found) != 1:
            raise Fault("On Telegram, give a chat's id, or a name that one contact has; list_contacts shows them.")
        return thread_of(await self.who(int(found[0].address)))

    async def await_owner(self) -> None:
        """Keeps a fresh code on the screen until there is an owner. It is printed, so that no log file gets it."""
        while not await self.owner():
            _, code = await self.people.issue(Standing.OWNER)
            print(announcement(code), file=sys.stderr, flush=True)
            await asyncio.sleep(OWNER_CODE_SECONDS)
