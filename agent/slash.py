"""Answers a slash command."""

from difflib import get_close_matches
from typing import TYPE_CHECKING, Any

from agent.briefing import profile_of
from agent.command import Handover, parse_command
from agent.context import Context, Result
from agent.journal import Journal
from agent.replies import DECIDED
from agent.taint import without_images
from memory.events import Event, Kind
from memory.faults import Fault

if TYPE_CHECKING:
    from agent.assistant import Assistant


async def run_command(assistant: "Assistant", typed: Event, journal: Journal) -> None:
    try:
        outcome = await _outcome(assistant, typed, journal)
    except Fault as fault:
        outcome = str(fault)
    if isinstance(outcome, Handover):
        return await journal.hand_over(typed, outcome.task)
    result = Result(outcome) if isinstance(outcome, str) else outcome
    text = result.receipt or result.text
    text = without_images(text) if result.untrusted else text
    data: dict[str, Any] = {}
    if result.approval:
        question, buttons = await assistant.approvals.ask(journal.thread, [result.approval])
        text, data = (question, {"approvals": [result.approval], "buttons": buttons}) if question else (DECIDED, {})
    await journal.answer([typed], Kind.RECEIPT, text, untrusted=bool(result.untrusted), files=result.files, **data)


async def _outcome(assistant: "Assistant", typed: Event, journal: Journal) -> str | Result | Handover:
    thread, commands = journal.thread, assistant.registry.commands
    name, argument = parse_command(typed.text) or ("", "")
    if not (command := commands.get(name := name[:64])):
        known = [known for known, command in commands.items() if thread.who.reaches(command.reach)]
        guess = "".join(f" Did you mean /{close}?" for close in get_close_matches(name, known, 1))
        return f"There is no /{name}.{guess} /help lists the commands."
    if not thread.who.reaches(command.reach):
        return f"Only the owner can use /{name}, on a channel that proves who they are."
    context = Context(thread, await profile_of(assistant, thread), f"command:{typed.id}", typed.untrusted, seen=[typed])
    return await command.run(context, argument)
