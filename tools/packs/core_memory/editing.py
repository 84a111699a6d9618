"""Showing and changing the core blocks."""

import re
from datetime import datetime

from agent.assistant import Assistant
from agent.bus import Update
from agent.command import Command, command
from agent.policy import Who
from agent.tool import Tool
from memory.blocks import BLOCK_CHARS, LABELS, Author, Blocks, Label, Line
from memory.derived import CHANGED
from tools import Context, Fault, Result, Risk, tool

SHOWN_VERSIONS = 7
_SET = re.compile(r"^set(?:\s++|$)(?!(?:up|out|aside)\s)")  # "Set a record" and "set up the shed" are goals themselves


def editing(assistant: Assistant) -> tuple[list[Tool], list[Command]]:
    blocks = Blocks(assistant.database)

    @tool(risk=Risk.READ, trusted=True)
    async def show_core_memory(block: Label | None = None) -> str:
        """Show the core memory blocks, the goal among them, or one block's history."""
        if not block:
            held = await blocks.current()
            return "\n\n".join(
                f"**{label}**\n{(held[label].text if label in held else '') or '(empty)'}" for label in LABELS
            )
        zone = assistant.settings.owner.timezone
        versions = [
            f"**{datetime.fromtimestamp(each.time, zone):%Y-%m-%d %H:%M}, {each.author}**\n{each.text or '(empty)'}"
            for each in (await blocks.history(block))[:SHOWN_VERSIONS]
        ]
        return "\n\n".join(versions) or f"{block} has never been written."

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER)
    async def set_core_memory(block: Label, text: str) -> str:
        """Replace a core memory block when the owner asks to. The goal is active_goal. Empty text clears it."""
        if len(text := assistant.log.clean(text).strip()) > BLOCK_CHARS:
            raise Fault(f"A block holds {BLOCK_CHARS:,} characters, and that text has {len(text):,}; shorten it.")

        def edit(lines: list[Line]) -> list[Line]:
            sources = {
                line.text: line.event for line in lines
            }  # a line that stays can still be forgotten by its source
            return [Line(line, Author.OWNER, sources.get(line)) for line in text.splitlines()]

        await blocks.change(block, Author.OWNER, edit)
        assistant.bus.publish(Update(CHANGED))
        return f"{'Set' if text else 'Cleared'} {block}."

    @command("core_memory", "Memory", usage="[BLOCK]")
    async def show_command(context: Context, block: str) -> Result:
        """Show the core blocks, or one block's history."""
        return await assistant.executor.run("show_core_memory", {"block": _label(block)} if block else {}, context)

    @command("set_core_memory", "Memory", usage="BLOCK TEXT|clear")
    async def set_command(context: Context, argument: str) -> Result:
        """Replace a core block."""
        block, text = [*argument.split(maxsplit=1), "", ""][:2]
        label = _label(block)
        if not text:
            raise Fault(f"Give the new text after the block's name, or `/set_core_memory {label} clear`.")
        arguments = {"block": label, "text": "" if text.lower() == "clear" else text}
        return await assistant.executor.run("set_core_memory", arguments, context)

    @command("goal", "Memory", usage="[TEXT|clear]")
    async def goal(context: Context, argument: str) -> Result | str:
        """Show, set or clear the active goal."""
        if argument.lower() in ("", "show", "status"):
            held = (await blocks.current()).get("active_goal")
            return f"Goal: {held.text}" if held and held.lines else "There is no goal; `/goal TEXT` sets one."
        if not (text := _SET.sub("", argument)):
            raise Fault("Give the goal after `/goal set`.")
        arguments = {"block": "active_goal", "text": "" if argument.lower() == "clear" else text}
        return await assistant.executor.run("set_core_memory", arguments, context)

    return [show_core_memory, set_core_memory], [show_command, set_command, goal]


def _label(typed: str) -> str:
    if (label := typed.lower().replace("-", "_").replace(" ", "_").rstrip(":")) not in LABELS:
        raise Fault(f"Name one of the blocks: {', '.join(LABELS)}.")
    return label
