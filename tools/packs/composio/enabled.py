"""The enabled tools. Each is kept as it was when the owner approved it, so Composio cannot change one afterwards."""

import asyncio
from dataclasses import replace
from typing import Any

from agent.context import Context
from agent.policy import Risk, Stakes, Who
from agent.state import State
from agent.tool import Arguments, Tool
from tools.composio import Composio

PREFIX = "composio:"
KEPT = ("slug", "description", "input_parameters", "tags", "version")
DESTROYING = {"DELETE", "REMOVE", "TRASH", "PURGE", "REVOKE", "RESET", "CLEAR"}


def risk_of(described: dict[str, Any]) -> Risk:
    """Not every tool has tags, so a name counts too, but only ever to raise the risk."""
    tags = set(described.get("tags") or ())
    if "destructiveHint" in tags or DESTROYING & set(described["slug"].split("_")):
        return Risk.DESTRUCTIVE
    return Risk.READ if "readOnlyHint" in tags and not tags & {"createHint", "updateHint"} else Risk.WRITE_HIGH


class Enabled:
    def __init__(self, state: State, composio: Composio) -> None:
        self._state, self._composio = state, composio

    async def add(self, app: str, described: list[dict[str, Any]]) -> None:
        kept = ({"app": app, **{field: each.get(field) for field in KEPT}} for each in described)
        await asyncio.gather(*(self._state.set(f"{PREFIX}{each['slug']}", each) for each in kept))

    async def remove(self, app: str, names: list[str]) -> int:
        """With no names, all of the app's."""
        stored = await self._state.under(PREFIX)
        going = [name for name, each in stored.items() if each["app"] == app and (not names or name in names)]
        await asyncio.gather(*(self._state.set(PREFIX + name, None) for name in going))
        return len(going)

    async def names(self) -> list[str]:
        return sorted(await self._state.under(PREFIX))

    async def tools(self, wanted: str) -> list[Tool]:
        found = [await self._state.get(PREFIX + wanted)] if wanted else (await self._state.under(PREFIX)).values()
        return [self._tool(each) for each in found if each]

    def _tool(self, described: dict[str, Any]) -> Tool:
        async def run(**arguments: Any) -> Any:
            return await self._composio.execute(described["slug"], arguments, described["version"] or "latest")

        async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
            """A read can be granted for good. A write cannot, since the app does not say whom it reaches."""
            return replace(stakes, outward=bool(arguments), scope=described["app"] if stakes.risk is Risk.READ else "")

        return Tool(
            described["slug"],
            described["description"] or "",
            run,
            risk_of(described),
            reach=Who.OWNER,
            assess=weigh,
            foreign=True,
            parameters=described["input_parameters"] or {"type": "object", "properties": {}},
        )
