"""The mounted packs, and look-ups across them."""

from agent.channel import Channel
from agent.command import Command
from agent.pack import Pack
from agent.profile import Profile
from agent.threads import Thread
from agent.tool import Tool

ALWAYS = "core"  # the pack that a narrowed profile keeps, since without it no other can be loaded


class Registry:
    def __init__(self) -> None:
        self.packs: dict[str, Pack] = {}
        self.commands: dict[str, Command] = {}  # by name and by alias
        self.channels: dict[str, Channel] = {}
        self._tools: dict[str, tuple[Pack, Tool]] = {}

    def put(self, name: str, pack: Pack | None) -> None:
        """Adds, replaces or removes a pack."""
        packs = [kept for _, kept in sorted({**self.packs, name: pack}.items()) if kept]
        tools = {tool.name: (pack, tool) for pack in packs for tool in pack.tools}
        if len(tools) < sum(len(pack.tools) for pack in packs):
            raise ValueError(f"the pack {name} has a tool whose name is taken")
        self._tools = tools
        self.packs = {pack.name: pack for pack in packs}
        self.channels = {pack.channel.name: pack.channel for pack in packs if pack.channel}
        commands = [command for pack in packs for command in pack.commands]
        self.commands = {name: command for command in commands for name in (command.name, *command.aliases)}

    async def find(self, name: str) -> tuple[Pack, Tool] | None:
        if name in self._tools:
            return self._tools[name]
        for pack in self.packs.values():
            for tool in await pack.more_tools(name) if pack.more_tools else ():
                if tool.name == name:
                    return pack, tool
        return None

    async def tools_of(self, pack: Pack) -> list[Tool]:
        return [*pack.tools, *(await pack.more_tools("") if pack.more_tools else ())]

    def offered(self, thread: Thread, profile: Profile) -> list[Tool]:
        """The tools whose schemas lead the prompt."""
        return [
            tool
            for pack, tool in self._tools.values()
            if (tool.core or pack.name in profile.packs or tool.name in profile.packs)
            and usable(pack, tool, thread, profile)
        ]

    def loadable(self, thread: Thread, profile: Profile) -> list[Pack]:
        return [
            pack
            for pack in self.packs.values()
            if pack.summary and any(not tool.core and usable(pack, tool, thread, profile) for tool in pack.tools)
        ]


def usable(pack: Pack, tool: Tool, thread: Thread, profile: Profile) -> bool:
    within = profile.only is None or pack.name == ALWAYS or not profile.only.isdisjoint((pack.name, tool.name))
    return within and thread.who.reaches(tool.reach)
