"""Commands on this computer. One that is let run has all of the owner's authority."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Stakes
from agent.programs import run_program
from agent.tool import Arguments
from memory.section import Section
from tools import Context, Result, Risk, tool
from tools.blocklist import DESTRUCTIVE, Patterns, refuse_blocked
from tools.workspace import WORKSPACE, Folders

LONGEST_SECONDS = 900


class Settings(Section):
    blocked_patterns: Patterns


def build(assistant: Assistant, settings: Settings) -> Pack:
    home = assistant.home.folder
    private = rf"(?:{re.escape(str(home))}|/\.famulus)(?![\w.-]|/{WORKSPACE}(?!\S*\.\.))"

    async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        refuse_blocked(arguments["command"], (private, *settings.blocked_patterns))
        return replace(stakes, risk=Risk.DESTRUCTIVE) if DESTRUCTIVE.search(arguments["command"]) else stakes

    @tool(risk=Risk.EXECUTE, scope="command", assess=weigh, seconds=LONGEST_SECONDS + 5)
    async def run_shell(
        command: Annotated[str, Field(max_length=20_000)],
        seconds: Annotated[float, Field(gt=0, le=LONGEST_SECONDS)] = 60,
    ) -> Result:
        """Run a shell command on the owner's computer, in the workspace. What it starts ends with it."""
        environment, folder = assistant.settings.child_environment, Folders(home).workspace
        finished = await run_program(["/bin/sh", "-c", command], environment, seconds=seconds, folder=folder)
        return Result(str(finished))

    return Pack("shell", "run commands", tools=[run_shell])
