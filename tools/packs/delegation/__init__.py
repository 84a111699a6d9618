"""Handing a question to another model, or a task to OpenClaw."""

import shutil
from typing import Annotated

from pydantic import Field

from agent.assistant import Assistant
from agent.command import command
from agent.ledger import Account
from agent.pack import Pack
from agent.prompts import prompt
from memory.section import CommaList, Section
from tools import Context, Fault, Result, Risk, tool
from tools.packs.delegation.openclaw import OpenClaw, OpenClawSettings

NO_OPENCLAW = "Install openclaw, or set OPENCLAW_CLI_PATH, to delegate tasks to it."


class Settings(Section):
    models: CommaList[str]
    openclaw: OpenClawSettings


def build(assistant: Assistant, settings: Settings) -> Pack:
    environment = assistant.settings.child_environment
    program = settings.openclaw.program or shutil.which("openclaw", path=environment.get("PATH", ""))
    openclaw = OpenClaw(program, settings.openclaw, environment) if program else None

    # Only models that the owner configured may be asked, so the question reaches nobody new.
    @tool(risk=Risk.READ, trusted=True, seconds=600)
    async def ask_model(context: Context, question: Annotated[str, Field(min_length=1)], model: str = "") -> str:
        """Ask another model, which sees only the question. `model` is part of its name, such as claude."""
        roles = (str(target) for role in assistant.settings.models.roles for target in assistant.models.chain(role))
        known = list(dict.fromkeys([*settings.models, *roles]))
        if not (chosen := next((name for name in known if model.lower() in name.lower()), None)):
            raise Fault(f"No such model is set up. There are {', '.join(known)}; SUBAGENT_MODELS adds more.")
        account = Account.of(context.thread, context.profile.budget)
        answer = await assistant.models.write("agent", prompt("consulted", __file__), question, account, chosen)
        return f"{chosen} says:\n{answer}"

    @command("openclaw", "Work", usage="TASK")
    async def delegate(context: Context, task: str) -> Result | str:
        """Hand a task to OpenClaw."""
        if not (openclaw and task):
            return "Usage: /openclaw TASK" if openclaw else NO_OPENCLAW
        return await assistant.executor.run("ask_openclaw", {"task": task}, context)

    return Pack(
        "delegation",
        "other models, OpenClaw" if openclaw else "ask other models",
        tools=[ask_model, *([openclaw.tool()] if openclaw else [])],
        commands=[delegate],
        missing="" if openclaw else NO_OPENCLAW,
        check=openclaw.check if openclaw else None,
    )
