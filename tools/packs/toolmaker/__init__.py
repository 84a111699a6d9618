"""Tools that are added to a running assistant: those made by asking, and the owner's own Python files."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import PositiveFloat, PositiveInt

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.profile import Profile
from agent.prompts import prompt
from agent.threads import Thread
from agent.tool import Arguments, Tool
from memory.section import Section
from tools import Context, Fault, Risk, tool
from tools.listing import short_list
from tools.packs.toolmaker.created import CreatedTools, Definition
from tools.packs.toolmaker.own import OwnTools
from tools.sandbox import Limits

NAME = "toolmaker"
INDEX_CHARS = 200
INSTRUCTIONS = prompt("instructions", __file__)


class Settings(Section):
    seconds: PositiveFloat
    megabytes: PositiveInt


def build(assistant: Assistant, settings: Settings) -> Pack:
    created, own = CreatedTools(assistant, Limits(settings.seconds, settings.megabytes)), OwnTools(assistant.home)

    async def stored(name: str) -> Definition:
        if not (definition := (await created.all()).get(name)):
            raise Fault(f"No created tool is named {name[:64]!r}; list_created_tools shows them.")
        return definition

    async def check_new(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        await created.verify(definition := Definition(**arguments))
        # The very same definition may be there already, from a run that a crash cut short.
        same = _alike(definition, (await created.all()).get(definition.name))
        if not same and await assistant.registry.find(definition.name):
            raise Fault(f"There is a tool named {definition.name}; pick another name, or use update_tool.")
        return stakes

    async def check_change(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        await stored(arguments["name"])
        if "code" in arguments:
            await created.verify(Definition(**arguments))
        return stakes

    @tool(risk=Risk.EXECUTE, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER, assess=check_new)
    async def create_tool(
        name: str, description: str, code: str, calls: Sequence[str] = (), packages: Sequence[str] = ()
    ) -> str:
        """Make a lasting tool from Python code that defines a typed function of that name."""
        await created.put(name, definition := Definition(name, description, code, calls, packages))
        return f"{name}({created.tool(definition).signature}) is ready; its risk is {await created.risk(definition)}."

    update_tool = replace(
        create_tool, name="update_tool", description="Replace the whole of a created tool.", assess=check_change
    )

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, lasting=True, reach=Who.OWNER, assess=check_change)
    async def delete_tool(name: str) -> str:
        """Delete a created tool."""
        await created.put(name, None)
        callers = [each.name for each in (await created.all()).values() if name in each.calls]
        return f"Deleted {name}." + (f" These called it, and no longer work: {', '.join(callers)}." if callers else "")

    @tool(risk=Risk.READ, trusted=True)
    async def list_created_tools(name: str = "") -> str | Definition:
        """List the created tools, or show the code of one."""
        if name:
            return await stored(name)
        return "\n".join(f"- {each.name}: {each.description}" for each in (await created.all()).values()) or "None yet."

    def shipped() -> set[str]:
        return {each.name for pack in assistant.registry.packs.values() for each in pack.tools}

    async def more_tools(wanted: str) -> list[Tool]:
        made = {name: created.tool(each) for name, each in (await created.all()).items() if wanted in ("", name)}
        taken = shipped()
        return [each for name, each in (made | await own.all()).items() if name not in taken]

    async def shape(profile: Profile, thread: Thread, words: str) -> None:
        if not thread.private or not (names := sorted({*await created.names(), *await own.all()})):
            return
        if names := [name for name in names if profile.only is None or not profile.only.isdisjoint((NAME, name))]:
            profile.index.append(f"Added tools (load_tools by name): {short_list(names, INDEX_CHARS)}")

    async def check() -> str:
        tools = await own.all()
        if problems := [
            *own.problems,
            *(f"{name} is a shipped tool's name" for name in sorted(shipped() & set(tools))),
        ]:
            raise Fault(f"Fix these in the home's tools/: {'; '.join(problems)}.")
        return f"{len(await created.all())} created by asking, {len(tools)} in the home's tools/"

    tools = [create_tool, update_tool, delete_tool, list_created_tools]
    return Pack(NAME, "create new tools", INSTRUCTIONS, tools, more_tools=more_tools, shape=shape, check=check)


def _alike(new: Definition, old: Definition | None) -> bool:
    return old == replace(new, calls=list(new.calls), packages=list(new.packages))
