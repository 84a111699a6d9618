"""The computer that Famulus runs on."""

import asyncio
import sys
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import Field

from agent.assistant import Assistant
from agent.command import command
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.tool import Arguments
from memory.discovery import load
from memory.events import File
from memory.section import CommaList, Section
from tools import Context, Fault, Result, Risk, tool

SYSTEM, SCREEN = "tools.packs.computer.system", "tools.packs.computer.screen"


class Settings(Section):
    display: str
    stoppable: CommaList[str]


def build(assistant: Assistant, settings: Settings) -> Pack:
    allowed = f"PKILL_ALLOWED lists: {', '.join(settings.stoppable) or 'nothing'}."

    @tool(risk=Risk.READ, trusted=True)
    async def system_info() -> Any:
        """This computer's operating system, processor, load, memory and disks."""
        return await asyncio.to_thread((await load(SYSTEM)).overview, assistant.home.folder)

    @tool(risk=Risk.READ, trusted=True)
    async def uptime() -> Any:
        """How long this computer and Famulus have been running."""
        return await asyncio.to_thread((await load(SYSTEM)).uptime)

    @tool(risk=Risk.READ, outward=False)
    async def list_processes(
        name: str = "", by: Literal["cpu", "memory"] = "cpu", most: Annotated[int, Field(ge=1, le=200)] = 15
    ) -> Any:
        """The busiest or largest processes, or those whose name holds `name`."""
        return await asyncio.to_thread((await load(SYSTEM)).processes, name, by, most)

    @tool(risk=Risk.EXECUTE, trusted=True, reach=Who.OWNER)
    async def take_screenshot() -> Result:
        """Send the owner a photo of this computer's screen. You do not see it."""
        image = await asyncio.to_thread((await load(SCREEN)).capture, settings.display)
        return Result("The screenshot is attached.", files=[File("screenshot.png", "image/png", image)])

    async def listed(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        if arguments["name"] not in settings.stoppable:
            raise Fault(f"{arguments['name'][:60]} may not be stopped. {allowed}")
        return replace(stakes, scope=arguments["name"])

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, reach=Who.OWNER, assess=listed)
    async def stop_program(name: str) -> str:
        """Stop a stuck program, if it is on the owner's list."""
        count = await asyncio.to_thread((await load(SYSTEM)).stop, name)
        return f"Stopped {count} process(es) of {name}." if count else f"{name} is not running."

    @command("pkill", "Work", usage="PROGRAM")
    async def pkill(context: Context, name: str) -> Result | str:
        """Stop a stuck program from the allowed list."""
        if not name:
            return f"Usage: /pkill PROGRAM. {allowed}"
        return await assistant.executor.run("stop_program", {"name": name}, context)

    screen = bool(settings.display) or sys.platform == "darwin"
    return Pack(
        "computer",
        "system, processes, screenshot" if screen else "system, processes",
        tools=[system_info, uptime, list_processes, stop_program, *([take_screenshot] if screen else [])],
        commands=[pkill],
        missing="" if screen else "Screenshots need a desktop; set DISPLAY.",
    )
