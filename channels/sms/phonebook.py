"""Who is behind a number, and the one spelling of each."""

from contextlib import suppress
from dataclasses import replace

from agent.assistant import Assistant
from agent.people import People, Person, Standing
from agent.policy import Who
from agent.threads import Thread
from memory.discovery import load
from memory.events import OWNER
from memory.faults import Fault

NAME = "sms"
GROUP = "group:"  # starts a group's address
WHO = {Standing.OWNER: Who.CALLER, Standing.MEMBER: Who.MEMBER, Standing.GROUP: Who.MEMBER}


def thread_of(person: Person) -> Thread:
    chat, who = person.chat, WHO.get(Standing(person.standing), Who.STRANGER)
    return Thread(chat, NAME, person.address, who, OWNER if who is Who.CALLER else chat)


async def normalise(typed: str, line: str, variable: str = "") -> str:
    """E.164. A number with no country code is taken to be in the country of `line`."""
    library = await load("phonenumbers")
    with suppress(library.NumberParseException):
        country = library.region_code_for_country_code(library.parse(line).country_code) if line else None
        number = library.parse(typed, country)
        if library.is_possible_number_with_reason(number) == library.ValidationResult.IS_POSSIBLE:
            return str(library.format_number(number, library.PhoneNumberFormat.E164))
    subject = variable or repr(typed[:40])
    raise Fault(f"{subject} is not a phone number; write it with its country code, as in +12025550123.")


class Phonebook:
    def __init__(self, assistant: Assistant, line: str) -> None:
        self.people = People(assistant.database)
        self._assistant, self._line = assistant, line

    async def line(self) -> str:
        return await normalise(self._line, "", "SENDBLUE_PHONE_NUMBER")

    async def owner(self) -> str:
        typed = self._assistant.settings.owner.phone
        return await normalise(typed, await self.line(), "OWNER_PHONE") if typed else ""

    async def address(self, reported: str) -> str:
        """Of a sender, who may also be a short code or an Apple ID. An ID that spells a number is not that number."""
        if reported.startswith("+") and "@" not in reported:
            with suppress(Fault):
                return await normalise(reported, "")
        return reported.lower()

    async def who(self, address: str) -> Person:
        """Only OWNER_PHONE makes an owner."""
        person = await self.people.get(NAME, address)
        if address == await self.owner():
            return replace(person, standing=Standing.OWNER)
        return replace(person, standing=Standing.STRANGER) if person.standing == Standing.OWNER else person

    async def note(self, person: Person) -> None:
        """For /contacts and /groups. It never undoes what the owner has decided about a member or a group."""
        former = await self.people.owner(NAME)
        if former and former.address != await self.owner():
            await self.people.update(former, standing=Standing.STRANGER)
        owns = {"standing": Standing.OWNER} if person.standing == Standing.OWNER else {}
        await self.people.update(person, name=person.name, **owns)

    async def find(self, to: str) -> Person | None:
        if to == "owner":
            with suppress(Fault):  # /status shows a wrong number, and notices must still find another channel
                return await self.who(owner) if (owner := await self.owner()) else None
            return None
        known = [person for person in await self.people.called(to) if person.channel == NAME]
        return await self.who(known[0].address if len(known) == 1 else await normalise(to, await self.line()))
