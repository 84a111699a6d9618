"""The tools of the MCP servers in the home's mcp.json, as SERVER__TOOL."""

import asyncio
from contextlib import suppress

from pydantic import PositiveFloat

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Stakes
from agent.profile import Profile
from agent.threads import Thread
from agent.tool import Arguments, Tool
from memory.section import Section
from tools import Context, Fault
from tools.listing import short_list
from tools.packs.mcp.link import Link
from tools.packs.mcp.servers import FILE, read_servers

NAME = "mcp"
INDEX_CHARS = 200


class Settings(Section):
    connect_seconds: PositiveFloat
    call_seconds: PositiveFloat
    variables: dict[str, str]


class Servers:
    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._assistant = assistant
        self._settings = settings
        self._text = ""
        self._links: dict[str, Link] = {}
        self._problems: list[str] = []

    async def refresh(self) -> None:
        """Follows the file. A server whose entry is unchanged keeps its connection."""
        assistant, settings = self._assistant, self._settings
        try:
            text = assistant.home.read(FILE) or ""
        except Fault as fault:
            self._text, self._problems = "\0", [str(fault)]
            return
        if text == self._text:
            return
        environment = assistant.settings.child_environment
        entries, self._problems = read_servers(text, {**environment, **settings.variables})
        assistant.secrets.learn(secret for entry in entries.values() for secret in entry.secrets())
        old, self._text, self._links = self._links, text, {}
        for name, entry in entries.items():
            if name in old and old[name].entry == entry:
                self._links[name] = old.pop(name)
            else:
                self._links[name] = Link(name, entry, environment, settings.connect_seconds, settings.call_seconds)
        for link in old.values():
            assistant.supervisor.spawn(link.close())

    async def tools(self, wanted: str) -> list[Tool]:
        await self.refresh()
        if not wanted:
            links = list(self._links.values())
            await asyncio.gather(*map(_try, links))
            return [tool for link in links if not link.problem for tool in link.tools.values()]
        server, parted, _ = wanted.partition("__")
        if not parted or not (link := self._links.get(server)):
            return []
        if wanted not in link.tools:
            await _try(link)
        if wanted in link.tools:
            return [link.tools[wanted]]
        return [_unreachable(wanted, link.problem)] if link.problem else []

    async def shape(self, profile: Profile, thread: Thread, words: str) -> None:
        await self.refresh()
        if self._links and thread.private and (profile.only is None or NAME in profile.only):
            names = short_list(list(self._links), INDEX_CHARS)
            profile.index.append(f"MCP servers (load_tools pack=mcp, search=NAME): {names}")

    async def status(self) -> str:
        await self.refresh()
        states = (
            link.problem or f"{name} ({f'{len(link.tools)} tools' if link.tools else 'starts when needed'})"
            for name, link in self._links.items()
        )
        return " ".join([*states, *self._problems])

    async def check(self) -> str:
        await self.tools("")
        if self._problems or any(link.problem for link in self._links.values()):
            raise Fault(await self.status())
        return await self.status() or f"no server is listed in the home's {FILE}"

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links.values()))


async def _try(link: Link) -> None:
    with suppress(Fault):  # it is kept as the link's problem
        await link.open()


def _unreachable(name: str, problem: str) -> Tool:
    """Stands in for a tool of a server that is down, to say so before anyone is asked for approval."""

    async def refuse(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        raise Fault(problem)

    return Tool(name, problem, lambda: problem, assess=refuse, parameters={})


def build(assistant: Assistant, settings: Settings) -> Pack:
    servers = Servers(assistant, settings)
    return Pack(
        NAME,
        more_tools=servers.tools,
        shape=servers.shape,
        services={NAME: servers.refresh},  # so that the file's secrets are known before the first message
        everywhere=[NAME],
        status=servers.status,
        check=servers.check,
        close=servers.close,
    )
