"""Hands the importer what it needs from the assistant. The command line, the routes and the tools all come here."""

import asyncio
import shlex
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from agent.assistant import Assistant
from agent.ledger import Account
from agent.programs import run_program
from memory.faults import Fault
from memory.imports.catalog import CANCELLED
from memory.imports.importer import Importer
from memory.imports.items import Source
from memory.imports.report import Report
from memory.imports.summaries import Summaries, SummarySettings
from memory.imports.voices import Voices
from memory.recall import Recall
from tools.packs.imports.settings import Settings

PROMPT = Path(__file__).with_name("summary.md")
PROGRESS_SECONDS = 2


async def run_import(
    assistant: Assistant,
    settings: Settings,
    sources: Sequence[Source],
    on_progress: Callable[[str], None],
    *,
    limit: int | None = None,
    dry_run: bool = False,
) -> Report:
    """When it returns, everything is searchable."""
    owner, home = assistant.settings.owner, assistant.home
    voices = Voices(owner.name or "Owner", owner.timezone)
    summaries = Summaries(settings.summaries, home, partial(_summarise, assistant, settings.summaries))
    importer = Importer(assistant.database, assistant.log, home, voices, summaries, limit, dry_run, on_progress)
    report = await importer.run(sources)
    if not dry_run and report.stopped != CANCELLED:
        await _embed(assistant.recall, on_progress)
    return report


async def _embed(recall: Recall, on_progress: Callable[[str], None]) -> None:
    """This takes far longer than the reading did."""
    embedding = asyncio.create_task(recall.catch_up())
    try:
        while not (await asyncio.wait([embedding], timeout=PROGRESS_SECONDS))[0]:
            on_progress(f"Words find it already; passages left to index by meaning: {await recall.behind():,}")
        embedding.result()
    finally:
        embedding.cancel()


def receipt(assistant: Assistant, report: Report) -> str:
    if report.events and not report.dry_run and "extract_imports" in assistant.registry.commands:
        return f"{report}\nSearch finds it now. /extract_imports adds it to the graph, at a stated cost."
    return str(report)


async def _summarise(assistant: Assistant, settings: SummarySettings, text: str) -> str:
    prompt, text = await asyncio.to_thread(PROMPT.read_text), assistant.log.clean(text)
    if settings.command:
        try:
            return assistant.secrets.mask(await _by_command(assistant, settings, prompt, text))
        except Fault:
            if not settings.model_fallback:
                raise
    return await assistant.models.write("fast", prompt, text, Account("import summaries"))


async def _by_command(assistant: Assistant, settings: SummarySettings, prompt: str, text: str) -> str:
    try:
        program, *arguments = shlex.split(settings.command)
    except ValueError:
        raise Fault("APFEL_CLI_PATH has a quote that is not closed.") from None
    command = [str(Path(program).expanduser()), *arguments, prompt]  # noqa: ASYNC240
    environment = assistant.settings.child_environment
    ended = await run_program(command, environment, seconds=settings.seconds, input=text.encode())
    if ended.status != 0 or not ended.output.strip():
        raise Fault(f"{program} {'ran out of time' if ended.status is None else 'gave no summary'}.")
    return ended.output
