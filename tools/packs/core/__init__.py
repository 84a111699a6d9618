"""The fixed tools at the front of every prompt, through which all others are loaded and called."""

from typing import Any

import orjson

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Who
from agent.registry import ALWAYS, usable
from agent.taint import gives_links
from agent.tool import Tool
from memory.events import Kind
from tools import Context, Fault, Result, Risk, tool


def build(assistant: Assistant) -> Pack:
    @tool(risk=Risk.READ, trusted=True, core=True, reach=Who.MEMBER)
    async def load_tools(context: Context, pack: str, search: str = "") -> Result:
        """Show a pack's tools, to use with call_tool."""
        packs = assistant.registry.packs
        named = [packs[name] for name in pack.lower().replace(",", " ").split() if name in packs]
        words = (search if named else f"{pack} {search}").lower().split()
        found = [
            (each, candidate)
            for each in named or list(packs.values())
            for candidate in await assistant.registry.tools_of(each)
            if usable(each, candidate, context.thread, context.profile)
            if not words or any(word in f"{candidate.name} {candidate.description}".lower() for word in words)
        ]
        if not found:
            missing = " ".join(each.missing for each in named)
            listed = ", ".join(each.name for each in assistant.registry.loadable(context.thread, context.profile))
            raise Fault(f"No tool matches. {missing or f'The packs are: {listed}.'}")
        advice = [*dict.fromkeys(each.instructions for each, _ in found if each.instructions)]
        tools = [candidate for _, candidate in found]
        text = _listing(advice, tools, assistant.settings.limits.result_chars)
        return Result(text, untrusted=any(each.foreign for each in tools))

    @tool(risk=Risk.READ, trusted=True, core=True, reach=Who.MEMBER)
    async def call_tool(name: str, arguments: dict[str, Any]) -> str:
        """Call a tool that load_tools showed."""
        raise Fault("call_tool takes the name of another tool.")  # the loop unwraps every proper use

    @tool(risk=Risk.READ, trusted=True, core=True, reach=Who.STRANGER)
    async def read_stored(context: Context, id: int, offset: int = 0) -> Result:
        """Read text that was cut or set aside."""
        event = await assistant.log.get(id, context.thread.audience) if 0 < id < 2**63 else None
        if not event or event.kind == Kind.RECEIPT:  # one such as a question counts as clean, yet quotes the model
            raise Fault(f"Nothing is stored as #{id}.")
        end = offset + max(assistant.settings.limits.result_chars - 100, 100)
        more = f"\n[More: offset={end}]" if end < len(event.text) else ""
        text, picture = event.text[offset:end] + more, id if event.data.get("image") else None
        return Result(text, untrusted=event.untrusted, outside=gives_links(event), opened=picture)

    return Pack(ALWAYS, tools=[load_tools, call_tool, read_stored])


def _listing(advice: list[str], tools: list[Tool], room: int) -> str:
    whole = "\n".join([*advice, *(orjson.dumps(each.schema["function"]).decode() for each in tools)])
    if len(whole) <= room or len(tools) == 1:
        return whole
    return "Too many to show; pass some of these names as `search`: " + ", ".join(each.name for each in tools)
