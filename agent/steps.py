"""Runs the tool calls of one step: neighbouring reads at once, all others alone and in order."""

import asyncio
from typing import TYPE_CHECKING, Any

import orjson

from agent.briefing import sight_of
from agent.context import Context
from agent.journal import Journal, answered_by
from agent.policy import Risk
from agent.profile import Profile
from agent.window import Window, call_key
from memory.forgetting.erasing import BLANK

if TYPE_CHECKING:
    from agent.assistant import Assistant

CALL_TOOL = "call_tool"  # the one fixed tool through which loaded tools are called
SHOWN_CHARS = 500


def unwrap(call: dict[str, Any]) -> tuple[str, Any]:
    """The tool that is meant, and its arguments. They stay a string if they are not JSON."""
    name, arguments = call["name"], _parsed(call["arguments"])
    if name == CALL_TOOL and isinstance(arguments, dict) and isinstance(arguments.get("name"), str):
        name = arguments.pop("name")
        return name, _parsed(arguments.get("arguments", arguments) or {})  # models often leave out the inner level
    return name, arguments


def in_brief(arguments: Any) -> str:
    """For a person who watches the turn."""
    if isinstance(arguments, dict):
        arguments = ", ".join(f"{name}: {value}" for name, value in arguments.items())
    return str(arguments)[:SHOWN_CHARS]


def _parsed(arguments: Any) -> Any:
    try:
        return orjson.loads(arguments) if isinstance(arguments, str) else arguments
    except orjson.JSONDecodeError:
        return arguments


async def run_calls(assistant: "Assistant", window: Window, journal: Journal, profile: Profile) -> None:
    step, seen, answers = window.steps[-1], sight_of(assistant, window).visible, answered_by(window.inputs)
    said = step.said
    assert said

    async def run(index: int, name: str, arguments: Any) -> None:
        # The step's own flag counts: its arguments were written before any of its results was read.
        context = Context(window.thread, profile, call_key(said, index), said.untrusted, window.turn, seen)
        journal.tell("tool", name, answers=answers, arguments=in_brief(arguments))
        result = await assistant.executor.run(name, arguments, context, journal)
        shown = assistant.log.clean(result.text)[:SHOWN_CHARS]
        journal.tell("result", shown, answers=answers, tool=name, failed=result.failed)

    async def together(calls: list[tuple[int, str, Any]]) -> None:
        outcomes = await asyncio.gather(*(run(*call) for call in calls), return_exceptions=True)
        calls.clear()
        for outcome in outcomes:
            if outcome:
                raise outcome

    reads: list[tuple[int, str, Any]] = []
    for index, call in enumerate(said.data["calls"]):
        if step.results[index]:
            continue
        name, arguments = unwrap(call)
        if said.text == BLANK:  # its arguments have been forgotten, and it must not run with its defaults instead
            arguments = None
        found = await assistant.registry.find(name)
        if found and found[1].risk is Risk.READ:
            reads.append((index, name, arguments))
        else:
            await together(reads)
            await run(index, name, arguments)
    await together(reads)
