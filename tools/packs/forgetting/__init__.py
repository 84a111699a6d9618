"""Forgetting, once the owner has seen what would go."""

from dataclasses import replace
from typing import get_args

from agent.assistant import Assistant
from agent.command import command
from agent.forgetting import Forgetting, What
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.questions import fenced
from agent.tool import Arguments
from tools import Context, Fault, Result, Risk, tool

USAGE = "WORDS | person NAME | thread [ID] | import NUMBER"


def build(assistant: Assistant) -> Pack:
    forgetting = Forgetting(assistant)

    def target(context: Context, what: What, text: str) -> str:
        return context.thread.id if what == "thread" and text in ("", "this") else text

    async def show_matches(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        what = arguments["what"]
        selection = (await forgetting.find(what, target(context, what, arguments["text"]))).selection
        # Only a phrase is shown with examples, because only then will erasing find them again in this question.
        samples = selection.clean_samples if context.turn and not context.tainted else selection.samples
        examples = f", such as:\n{fenced(chr(10).join(samples))}\n" if what == "phrase" and samples else ". "
        matches = f"it erases {selection.messages} messages and all that was made of them{examples}"
        return replace(stakes, question=f"{matches}That cannot be undone")

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, idempotent=True, reach=Who.OWNER, assess=show_matches, seconds=3600)
    async def forget(context: Context, text: str, what: What = "phrase") -> Result:
        """Erase every message that holds a phrase; or a person, a thread or an import. The owner confirms."""
        told = str(await forgetting.forget(what, target(context, what, text)))
        return Result(told, receipt=told)

    async def warn(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        return replace(stakes, question="it erases every conversation, note and import, and that cannot be undone")

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, idempotent=True, reach=Who.OWNER, assess=warn, seconds=3600)
    async def reset_memory(context: Context) -> Result:
        """Erase all of memory. Schedules, settings and pairings stay. The owner confirms."""
        told = str(await forgetting.reset(context.thread.id if context.seen else ""))
        return Result(told, receipt=told)

    @command("forget", "Memory", usage=USAGE, everyday=True)
    async def forget_command(context: Context, argument: str) -> Result:
        """Show what matches and, once you approve, erase it everywhere."""
        first, rest = [*argument.split(maxsplit=1), "", ""][:2]
        if not first:
            raise Fault(f"Write `/forget {USAGE}`.")
        named = first.lower() in get_args(What)
        arguments = {"what": first.lower(), "text": rest} if named else {"text": argument}
        return await assistant.executor.run("forget", arguments, context)

    @command("reset_memory", "Memory", usage="[confirm]")
    async def reset_command(context: Context, argument: str) -> Result:
        """Erase all of memory."""
        return await assistant.executor.run("reset_memory", {}, context, approved=argument.lower() == "confirm")

    return Pack("forgetting", "erase memories", tools=[forget, reset_memory], commands=[forget_command, reset_command])
