"""Everyone that the assistant knows: those who have paired, and those with whom it has a conversation."""

from sqlalchemy import select

from agent.assistant import Assistant
from agent.people import People, Person, Standing
from agent.policy import Who
from agent.tables.threads import threads
from agent.threads import BACKGROUND, LOCAL
from tools import Result

SHOWN = 200


async def contacts(assistant: Assistant) -> Result:
    return _listed([person for person in await _known(assistant) if not _is_group(person)], "No contacts yet.")


async def groups(assistant: Assistant) -> Result:
    return _listed([person for person in await _known(assistant) if _is_group(person)], "No groups yet.")


async def _known(assistant: Assistant) -> list[Person]:
    known = {(p.channel, p.address): p for p in await People(assistant.database).all() if p.channel != LOCAL}
    pairing = {channel for channel, _ in known}  # there a thread outlives the standing that it was made under
    outside = select(threads.c.channel, threads.c.address, threads.c.who).distinct()
    outside = outside.where(threads.c.channel.not_in({LOCAL, BACKGROUND, *pairing}))
    standings = {Who.MEMBER: Standing.GROUP, Who.STRANGER: Standing.STRANGER}  # without pairing there are no members
    for channel, address, who in await assistant.database.rows(outside):
        known.setdefault((channel, address), Person(channel, address, standings.get(who, Standing.OWNER)))
    order = list(Standing)
    return sorted(known.values(), key=lambda person: order.index(Standing(person.standing)))


def _is_group(person: Person) -> bool:
    return person.standing == Standing.GROUP or person.address.startswith(("-", "group:"))


def _listed(found: list[Person], nothing: str) -> Result:
    lines = []
    for person in found[:SHOWN]:
        called = " ".join(filter(None, [person.name, person.handle and f"@{person.handle}"])).replace("`", "'")
        standing = "not let in" if _is_group(person) and person.standing == Standing.STRANGER else person.standing
        lines.append(f"- {person.channel} `{person.address}`, {standing}{f': `{called}`' if called else ''}")
    if len(found) > SHOWN:
        lines.append(f"And {len(found) - SHOWN} more.")
    return Result("\n".join(lines) or nothing, untrusted=any(p.standing != Standing.OWNER for p in found))
