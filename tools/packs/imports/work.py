"""An import that starts in chat is a job, so that it can be listed and cancelled, and goes on after a crash."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from agent.assistant import Assistant
from agent.context import Context, Result
from agent.jobs import Call, Job, Jobs
from memory.discovery import load
from memory.imports.catalog import Catalog
from memory.imports.items import UPLOAD_PREFIX, Source
from tools.packs.imports.settings import Settings

SOURCE = "imports"
PALACE = "build_palace"
PROGRESS_SECONDS = 1


class Work:
    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._assistant, self._settings = assistant, settings
        self._jobs, self._catalog = Jobs(assistant), Catalog(assistant.database)

    async def is_own_job(self, context: Context) -> bool:
        stored = await self._jobs.of_thread(context.thread) if context.turn is None else None
        return bool(stored and stored.job.source == SOURCE)

    async def defer(self, call: Call, title: str, context: Context) -> str:
        """Makes a job of the call, and returns the receipt. Returns nothing if the work is to be done here and now."""
        if not self._assistant.serving or await self.is_own_job(context):
            return ""
        number = await self._put(call, title, context, grants=[(call.tool, "")])  # this very call was let run
        return f"Started as job {number}; I will report when it ends. /ingest shows progress; /ingest cancel stops it."

    async def run(self, sources: Sequence[Source], context: Context, **options: Any) -> Result:
        assistant, shown = self._assistant, 0.0

        def on_progress(text: str) -> None:
            nonlocal shown
            if time.monotonic() - shown > PROGRESS_SECONDS:
                shown = time.monotonic()
                assistant.supervisor.spawn(self._jobs.progress(context, text))

        running = await load("tools.packs.imports.running")
        report = await running.run_import(assistant, self._settings, sources, on_progress, **options)
        return Result(running.receipt(assistant, report), untrusted=bool(report.examples))  # anyone may name a file

    async def known(self, *, exports: bool) -> list[Source]:
        """The configured sources, and those on this machine that the owner has imported before."""
        earlier = [each for each in await self._catalog.list() if not each.path.startswith(UPLOAD_PREFIX)]
        found = {Path(each.path): Source(each.kind, Path(each.path)) for each in earlier}
        found |= {source.path: source for source in await asyncio.to_thread(self._settings.configured)}
        return await asyncio.to_thread(lambda: [source for source in found.values() if exports or _changes(source)])

    async def then_palace(self, done: Result, context: Context) -> Result:
        if not (found := await self._assistant.registry.find(PALACE)):
            return done
        if (await found[1].stakes(found[1].validate({}), context)).question:  # as only a first build does
            return replace(done, text=f"{done.text}\nThere is no palace to rebuild; /palace makes one.")
        if stored := await self._jobs.of_thread(context.thread):  # it may have to ask, which must not hold the report
            asker = replace(context, thread=stored.job.destination or context.thread, key=f"{context.key}:palace")
            await self._put(Call(PALACE), "Build the palace notes", asker)
            return done
        built = await self._assistant.executor.run(PALACE, {}, replace(context, key=f"{context.key}:palace"))
        return replace(built, text=f"{done.text}\n{built.text}", untrusted=done.untrusted or built.untrusted)

    async def cancel(self) -> bool:
        stopped = await self._catalog.cancel()
        return bool([await self._jobs.cancel(stored.id) for stored in await self._jobs.all(source=SOURCE)] or stopped)

    async def _put(self, call: Call, title: str, context: Context, grants: Sequence[tuple[str, str]] = ()) -> int:
        job = Job(call, name=f"{SOURCE}:{context.key}", title=title, source=SOURCE, destination=context.thread)
        return (await self._jobs.put(replace(job, untrusted=context.tainted, grants=grants))).id


def _changes(source: Source) -> bool:
    """By itself, as an export does not. A folder of plain notes has the kind `chat`."""
    return source.kind in ("obsidian", "memories") or (source.kind == "chat" and source.path.is_dir())
