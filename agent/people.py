"""Who is who on a channel whose addresses say nothing by themselves, and the codes with which people pair."""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, select

from agent.tables.people import codes, people
from memory.database import Database
from memory.faults import Fault

OWNER_CODE_SECONDS = 3600
MEMBER_CODE_SECONDS = 7 * 86400
TRIES = 5
LOCK_SECONDS = 86400


class Standing(StrEnum):
    OWNER = "owner"
    MEMBER = "member"
    GROUP = "group"
    STRANGER = "stranger"  # a person or a group that has not been let in


class WrongCode(Fault):
    pass


class LockedOut(Fault):
    pass


@dataclass(frozen=True, slots=True)
class Person:
    """Or a group. The fields are in the order of the table's columns."""

    channel: str
    address: str
    standing: str = Standing.STRANGER
    name: str = ""
    handle: str = ""
    moved_to: str | None = None
    wrong_tries: int = 0
    last_try: float = 0

    @property
    def chat(self) -> str:
        """The id of their thread, which is also their memory's audience unless they are the owner."""
        return f"@{self.channel}:{self.standing}:{self.address}"


@dataclass(frozen=True, slots=True)
class Invitation:
    number: int
    name: str
    expires: float


def code_in(text: str) -> str | None:
    """What a message offers as a code: one among other words, anything after /pair or /start, or a word like one."""
    if found := re.search(r"(?<![\w/=-])[0-9a-f]{32}(?![\w-])", text):
        return found[0]
    text = text.strip().removeprefix("/code ")
    match = re.fullmatch(r"/(?:pair|start)\s+(\S.*)|[`'\"]*([0-9a-z]{28,36})[`'\".]*", text.strip(), re.I | re.S)
    return match[1] or match[2] if match else None


def announcement(code: str) -> str:
    return (
        f"PAIRING CODE: {code}\nSend it to your bot in a private chat to become its owner. It works once, for an hour."
    )


class People:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, channel: str, address: str) -> Person:
        """Someone who has never been seen is a stranger."""
        found = await self._select(_at(channel, address))
        return found[0] if found else Person(channel, address)

    async def owner(self, channel: str) -> Person | None:
        found = await self._select((people.c.channel == channel) & (people.c.standing == Standing.OWNER))
        return found[0] if found else None

    async def all(self) -> list[Person]:
        return await self._select()

    async def called(self, name: str) -> list[Person]:
        """By address or @handle; or by name, which counts only for those who were let in, since anyone can take one."""
        wanted = name.strip().casefold()
        return [
            person
            for person in await self.all()
            if wanted in (person.address, person.moved_to, f"@{person.handle.casefold()}" if person.handle else None)
            or (wanted and wanted == person.name.casefold() and person.standing != Standing.STRANGER)
        ]

    async def update(self, person: Person, **values: Any) -> None:
        await self._database.write(lambda connection: _store(connection, person, **values))

    async def issue(self, standing: Standing, name: str = "") -> tuple[int, str]:
        """A new code and its number. Only its digest is kept, and an owner's code ends the one before."""
        code, now = secrets.token_hex(16), time.time()
        expires = now + (OWNER_CODE_SECONDS if standing is Standing.OWNER else MEMBER_CODE_SECONDS)

        def store(connection: Connection) -> int:
            connection.execute(codes.delete().where(codes.c.expires < now))
            if standing is Standing.OWNER:
                connection.execute(codes.delete().where(codes.c.standing == standing))
            row = {"digest": _digest(code), "standing": standing, "name": name, "expires": expires}
            return int(connection.execute(codes.insert().values(row).returning(codes.c.id)).scalar_one())

        return await self._database.write(store), code

    async def is_owners(self, code: str) -> bool:
        same = (codes.c.digest == _digest(code)) & (codes.c.standing == Standing.OWNER)
        return bool(await self._database.rows(select(codes.c.id).where(same)))

    async def invitations(self) -> list[Invitation]:
        unused = (codes.c.standing == Standing.MEMBER) & (codes.c.expires > time.time())
        query = select(codes.c.id, codes.c.name, codes.c.expires).where(unused).order_by(codes.c.id)
        return [Invitation(*row) for row in await self._database.rows(query)]

    async def withdraw(self, invitation: Invitation) -> None:
        await self._database.execute(codes.delete().where(codes.c.id == invitation.number))

    async def redeem(self, code: str, sender: Person, pairs: Person | None, *, owner_only: bool = False) -> Standing:
        """Uses a code up, and gives its standing to `pairs`. A wrong one counts against `sender`."""
        now = time.time()

        def store(connection: Connection) -> Standing | Fault:
            row = connection.execute(select(people).where(_at(sender.channel, sender.address))).first()
            tries = row.wrong_tries if row and now - row.last_try < LOCK_SECONDS else 0
            if tries >= TRIES:
                return LockedOut("Too many wrong codes; try again tomorrow.")
            valid = select(codes).where(codes.c.digest == _digest(code), codes.c.expires > now)
            found = connection.execute(valid).first()
            if not found or (owner_only and found.standing != Standing.OWNER):
                _store(connection, sender, wrong_tries=tries + 1, last_try=now)
                return WrongCode(f"That code is wrong, used or expired. Tries left: {TRIES - tries - 1}.")
            connection.execute(codes.delete().where(codes.c.id == found.id))
            if pairs and found.standing == Standing.OWNER:
                former = (people.c.channel == pairs.channel) & (people.c.standing == Standing.OWNER)
                connection.execute(people.update().where(former).values(standing=Standing.STRANGER))
            if pairs:
                _store(connection, pairs, standing=found.standing, name=found.name or pairs.name, wrong_tries=0)
            return Standing(found.standing)

        outcome = await self._database.write(store)  # raising inside would undo the count
        if isinstance(outcome, Fault):
            raise outcome
        return outcome

    async def _select(self, *where: ColumnElement[bool]) -> list[Person]:
        # A group's own row comes before one that its new address made before the move was known.
        query = select(people).where(*where).order_by(people.c.moved_to.is_(None), people.c.name)
        return [Person(*row) for row in await self._database.rows(query)]


def _at(channel: str, address: str) -> ColumnElement[bool]:
    return (people.c.channel == channel) & ((people.c.address == address) | (people.c.moved_to == address))


def _store(connection: Connection, person: Person, **values: Any) -> None:
    key = {"channel": person.channel, "address": person.address}
    if not connection.execute(people.update().filter_by(**key).values(values)).rowcount:
        known = {"standing": person.standing, "name": person.name, "handle": person.handle}
        connection.execute(people.insert().values(key | known | values))


def _digest(code: str) -> str:
    return hashlib.sha256(code.strip().lower().encode(errors="replace")).hexdigest()
