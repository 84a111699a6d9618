"""Everyone that the assistant knows: those who have paired, and those with whom it has a conversation."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select

from agent.assistant import Assistant
from agent.channel import Channel
from agent.people import People, Person, Standing
from agent.policy import Who
from agent.tables.threads import threads
from agent.threads import BACKGROUND
from tools import Fault, Result

SHOWN = 200
GROUP_ADDRESSES = ("-", "group:")  # how they start on Telegram, and by SMS


async def contacts(assistant: Assistant) -> Result:
    return _listed([person for person in await _known(assistant) if not _is_group(person)], "No contacts yet.")


async def groups(assistant: Assistant) -> Result:
    return _listed([person for person in await _known(assistant) if _is_group(person)], "No groups yet.")


async def _known(assistant: Assistant) -> list[Person]:
    spoken = select(threads.c.channel, threads.c.address).distinct().where(threads.c.channel != BACKGROUND)
    known = {(channel, address): Person(channel, address) for channel, address in await assistant.database.rows(spoken)}
    known |= {(person.channel, person.address): person for person in await People(assistant.database).all()}
    found = []
    for person in known.values():
        is_topic = (person.channel, person.address.rpartition("/")[0]) in known
        if (channel := assistant.registry.channels.get(person.channel)) and not is_topic:
            found.append(await _as_now(channel, person))
    order = list(Standing)
    return sorted(found, key=lambda person: order.index(Standing(person.standing)))


async def _as_now(channel: Channel, person: Person) -> Person:
    """The channel has the last word on someone's standing, since its settings may name them."""
    with suppress(Fault):
        if (thread := await channel.conversation(person.address)) and thread.who is not Who.STRANGER:
            others = Standing.GROUP if _is_group(person) else Standing.MEMBER
            return replace(person, standing=Standing.OWNER if thread.private else others)
    return replace(person, standing=Standing.STRANGER)


def _is_group(person: Person) -> bool:
    return person.address.startswith(GROUP_ADDRESSES) and "@" not in person.address


def _listed(found: list[Person], nothing: str) -> Result:
    lines = []
    for person in found[:SHOWN]:
        called = " ".join(filter(None, [person.name, person.handle and f"@{person.handle}"])).replace("`", "'")
        standing = "not let in" if _is_group(person) and person.standing == Standing.STRANGER else person.standing
        lines.append(f"- {person.channel} `{person.address}`, {standing}{f': `{called}`' if called else ''}")
    if len(found) > SHOWN:
        lines.append(f"And {len(found) - SHOWN} more.")
    return Result("\n".join(lines) or nothing, untrusted=any(p.standing != Standing.OWNER for p in found))
