"""Ends a turn. The reply is the model's words, followed by what code itself has to say."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from agent.briefing import Briefing, sight_of
from agent.command import parse_command
from agent.executor import PLAN_TOOL
from agent.journal import Journal, Ousting
from agent.taint import defuse, given_urls
from agent.window import Exchange, Window
from memory.events import Event, Kind

if TYPE_CHECKING:
    from agent.assistant import Assistant

DECIDED = "That has been decided already."


async def finish(
    assistant: "Assistant",
    window: Window,
    journal: Journal,
    text: str,
    briefing: Briefing | None = None,
    also: Sequence[Event] = (),
    **data: Any,
) -> None:
    """With a briefing, `text` is the model's answer to it. Without, code has ended the turn."""
    if window.pending[0].kind == Kind.COMMAND:
        return await journal.answer(window.pending[:1], Kind.RECEIPT, text, **data)
    if briefing:
        inputs, sight = window.inputs, briefing.sight
        data |= briefing.record
    elif window.steps and data.get("stopped") != "command":  # messages that came since get a turn of their own
        inputs, sight = window.taken or window.inputs, sight_of(assistant, window)
    else:
        inputs, sight = window.inputs, sight_of(assistant, window, *([Exchange(window.fresh)] if window.fresh else []))
        data["heard"] = [event.id for event in window.fresh]

    results = [result for step in window.steps for result in step.results if result]
    parts = [text, *(result.data.get("receipt", "") for result in results)]
    if not briefing:  # with no model to say so, the owner might have it done again
        ran = (event.data["tool"] for event in inputs if event.data.get("ran"))
        parts += [f"`{tool}`, which you approved, has run." for tool in ran if tool != PLAN_TOOL]
    if sight.tainted:
        given = given_urls(sight.visible)
        parts = [defuse(part, given) for part in parts]
    if asked := sorted({result.data["approval"] for result in results if result.data.get("approval")}):
        question, buttons = await assistant.approvals.ask(window.thread, asked)
        parts.append(question or ("" if text else DECIDED))
        data |= {"approvals": asked, "buttons": buttons} if question else {}
    files = [file for result in results if result.data.get("files") for file in await assistant.log.files(result.id)]
    text = "\n\n".join(part for part in parts if part)
    await journal.answer([*inputs, *also], Kind.REPLY, text, untrusted=sight.tainted, files=files, **data)


async def finish_stopped(assistant: "Assistant", window: Window) -> None:
    """One reply for the whole queue. It names the commands that never began, so that none is dropped in silence."""
    journal = Ousting(assistant, window.thread)
    commands = [event for event in window.pending if event.kind == Kind.COMMAND]
    typed = (parse_command(event.text) for event in commands if event is not window.pending[0])
    names = ", ".join(f"/{each[0][:64]}" for each in typed if each)
    text = f"Stopped. Not run: {names}." if names else "Stopped."
    if heard := [event for event in window.pending if event.kind != Kind.COMMAND]:
        await finish(assistant, replace(window, pending=heard), journal, text, also=commands, stopped="command")
    else:
        await journal.answer(commands, Kind.RECEIPT, text, stopped="command")
