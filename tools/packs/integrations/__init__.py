"""Services that are on when their key is set. Each is a declaration over `Service`."""

import asyncio

from agent.assistant import Assistant
from agent.pack import Pack
from memory.section import Section
from tools.packs.integrations.commerce import godaddy, printful, shopify
from tools.packs.integrations.media import elevenlabs, runway, videodb
from tools.packs.integrations.people import happenstance, hunter, peopledatalabs, voilanorbert
from tools.packs.integrations.research import exa, github, x
from tools.packs.integrations.service import Access, Service

DECLARED = (
    *(peopledatalabs, voilanorbert, hunter, happenstance),
    *(exa, x, github),
    *(runway, elevenlabs, videodb),
    *(godaddy, shopify, printful),
)
NAMED_IN_INDEX = 4


class Settings(Section):
    services: dict[str, Access]


def build(assistant: Assistant, settings: Settings) -> Pack:
    every = [Service(declared, settings.services[declared.name]) for declared in DECLARED]
    on, off = [each for each in every if each.ready], [each for each in every if not each.ready]
    names = [each.declared.name for each in on]

    async def check() -> str:
        return ", ".join(await asyncio.gather(*(each.check() for each in on)))

    async def close() -> None:
        await asyncio.gather(*(each.api.close() for each in on))

    return Pack(
        "integrations",
        ", ".join(names if len(on) <= NAMED_IN_INDEX else dict.fromkeys(each.declared.topic for each in on)),
        tools=[tool for each in on for tool in each.declared.tools(each)],
        missing=f"More come with: {', '.join(each.declared.variables for each in off)}." if off else "",
        check=check if on else None,
        close=close,
    )
