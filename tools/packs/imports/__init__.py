"""Fills memory from notes, chat exports and other agents' memories."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from pydantic import PositiveInt

from agent.assistant import Assistant
from agent.command import command, parse_command
from agent.jobs import Call
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.tool import Arguments
from memory.imports.catalog import RUNNING, Catalog
from memory.imports.items import Source, SourceKind
from memory.imports.report import count_words
from tools import Context, Fault, Result, Risk, tool
from tools.packs.imports.settings import Settings
from tools.packs.imports.uploads import sweep
from tools.packs.imports.work import Work

__all__ = ["Settings", "build"]

LONGEST_SECONDS = 24 * 3600
USAGE = "[KIND] [PATH] [NUMBER] [--dry-run] [--summarise] | cancel"
SHORTCUTS = {  # other names for /ingest, and the words that each puts before its argument
    **dict.fromkeys(("import", "ingest_source", "ingest_status", "memory_jobs"), ""),
    "ingest_obsidian": "obsidian",
    "ingest_memories": "memories",
    "cancel_memory_job": "cancel",
}


def build(assistant: Assistant, settings: Settings) -> Pack:
    work, catalog = Work(assistant, settings), Catalog(assistant.database)

    async def sources(kind: SourceKind, path: str, summarise: bool = False) -> list[Source]:
        return await asyncio.to_thread(settings.sources, kind, path, assistant.home.folder, summarise=summarise)

    async def where_from(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        wanted = await sources(arguments["kind"], arguments["path"])
        typed = context.turn is None and context.key.startswith("command:") and not context.tainted
        if typed or await work.is_own_job(context):
            return stakes
        known = {source.path for source in await asyncio.to_thread(settings.configured)}
        if new := [source.origin for source in wanted if source.path not in known]:
            return replace(stakes, question=f"whatever {', '.join(new)} holds will be trusted as your own words")
        paid = arguments["summarise"] and not arguments["dry_run"]
        return replace(stakes, risk=Risk.WRITE_HIGH) if paid else stakes

    @tool(
        risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.OWNER, assess=where_from, seconds=LONGEST_SECONDS
    )
    async def import_memory(
        context: Context,
        kind: SourceKind = "auto",
        path: str = "",
        limit: PositiveInt | None = None,
        dry_run: bool = False,
        summarise: bool = False,
    ) -> str | Result:
        """Import a vault, a chat export or another agent's memories. With no path, the configured ones of that kind."""
        wanted = await sources(kind, path, summarise)
        arguments = {"kind": kind, "path": path, "limit": limit, "dry_run": dry_run, "summarise": summarise}
        started = await work.defer(Call("import_memory", arguments), f"Import {path or kind}", context)
        return started or await work.run(wanted, context, limit=limit, dry_run=dry_run)

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.OWNER, seconds=LONGEST_SECONDS)
    async def refresh_memory(context: Context, exports: bool = False) -> str | Result:
        """Take up changes in the vaults and memory folders, and in chat exports if asked; then build the palace."""
        if started := await work.defer(Call("refresh_memory", {"exports": exports}), "Refresh memory", context):
            return started
        if known := await work.known(exports=exports):
            return await work.then_palace(await work.run(known, context), context)
        return await work.then_palace(Result("No vault or memory folder is set, so nothing was imported."), context)

    @tool(risk=Risk.READ, trusted=True, reach=Who.OWNER)
    async def list_imports() -> str:
        """List the imports, with their paths, states and counts."""
        lines = []
        for each in await catalog.list():
            state = f"running, {each.counts.get('percent', 0)}%" if each.state == RUNNING else each.state
            when = datetime.fromtimestamp(each.updated, assistant.settings.owner.timezone)
            lines.append(f"- {each.id}: {each.kind} {each.path} ({state}, {when:%F %R}): {count_words(each.counts)}")
        return "\n".join(lines) or f"Nothing has been imported yet. /ingest {USAGE}"

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.OWNER)
    async def cancel_imports() -> str:
        """Stop the imports that are running."""
        return "Stopped. What was imported so far stays." if await work.cancel() else "No import is running."

    @command("ingest", "Memory", usage=USAGE, aliases=tuple(SHORTCUTS))
    async def ingest(context: Context, argument: str) -> Result:
        """Import notes or chats; alone, show the imports' state."""
        typed, _ = parse_command(context.seen[0].text) or ("", "")
        argument = f"{SHORTCUTS.get(typed, '')} {argument}".strip()
        simple = {"": "list_imports", "status": "list_imports", "cancel": "cancel_imports", "stop": "cancel_imports"}
        if name := simple.get(argument.lower()):
            return await assistant.executor.run(name, {}, context)
        return await assistant.executor.run("import_memory", await asyncio.to_thread(_parse, argument), context)

    @command("refresh_memory", "Memory", usage="[all]")
    async def refresh(context: Context, argument: str) -> Result:
        """Import what has changed in your notes, and rebuild the palace."""
        if argument.lower() not in ("", "all"):
            raise Fault("Use /refresh_memory, or /refresh_memory all to read the chat exports again too.")
        return await assistant.executor.run("refresh_memory", {"exports": bool(argument)}, context)

    async def check() -> str:
        configured = await asyncio.to_thread(settings.configured)
        for source in configured:
            if not await asyncio.to_thread(source.path.exists):
                raise Fault(f"There is nothing at {source.origin}; mount it, or correct its setting.")
        return f"paths set: {len(configured)}"

    return Pack(
        "imports",
        "import notes, chat exports",
        tools=[import_memory, refresh_memory, list_imports, cancel_imports],
        commands=[ingest, refresh],
        services={"uploads": lambda: sweep(assistant.home.folder)},
        everywhere=["uploads"],
        check=check if any(settings.paths.values()) else None,
    )


def _parse(argument: str) -> dict[str, Any]:
    """A path may hold spaces, with quotes or without. A closing number is the limit, unless it is the path's."""
    switch = re.compile(r"(?:^|\s+)(?:--|—)(dry-run|summari[sz]e)\b")  # phones turn two hyphens into a dash
    switches, rest = switch.findall(argument), switch.sub("", argument).strip()
    first, _, after = rest.partition(" ")
    kind, rest = (first.lower(), after.strip()) if first.lower() in get_args(SourceKind) else ("auto", rest)
    limit = re.search(r"(?:^|\s+)(?:--limit[ =])?(\d{1,9}|all)$", rest)
    with suppress(OSError, RuntimeError):  # a path that cannot be reached is refused later
        limit = None if limit and limit.start() and Path(rest).expanduser().exists() else limit
    return {
        "kind": kind,
        "path": (rest[: limit.start()] if limit else rest).strip("\"'“”‘’"),
        "limit": int(limit[1]) if limit and limit[1] != "all" else None,
        "dry_run": "dry-run" in switches,
        "summarise": any(name != "dry-run" for name in switches),
    }
