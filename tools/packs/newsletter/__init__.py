"""A digest of news feeds, published to Markdown, Telegram, Discord and X."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from agent.assistant import Assistant
from agent.command import command
from agent.jobs import Call, Job
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.tool import Arguments
from memory.discovery import load
from tools import Context, Fault, Result, Risk, tool
from tools.packs.newsletter import reports
from tools.packs.newsletter.archive import Archive
from tools.packs.newsletter.outlets import X_KEYS, Outlets
from tools.packs.newsletter.settings import Settings

if TYPE_CHECKING:
    from tools.packs.newsletter.cycle import Cycle

__all__ = ["Settings", "build"]
CYCLE_SECONDS = 900
RUN_BUDGET = 0.5  # dollars


def build(assistant: Assistant, settings: Settings) -> Pack:
    archive = Archive(assistant.state)
    outlets = Outlets(assistant, settings, archive)
    running = asyncio.Lock()

    async def assess(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        """Either every destination is granted, or one approval covers them all."""
        if arguments["dry_run"]:
            return replace(stakes, risk=Risk.READ)
        if context.profile.grants.issuperset(outlets.grants()):
            return replace(stakes, risk=Risk.WRITE_LOW)
        return replace(stakes, question=f"it publishes a new issue to {', '.join(outlets.names())}")

    @tool(reach=Who.OWNER, outward=False, idempotent=True, assess=assess, seconds=CYCLE_SECONDS)
    async def run_newsletter(context: Context, dry_run: bool = False, scheduled: bool = False) -> str:
        """Gather the news and publish an issue. A dry run only shows it. A scheduled one reports only trouble."""
        cycle: Cycle = (await load("tools.packs.newsletter.cycle")).Cycle(assistant, settings, archive, outlets)
        if dry_run:
            return await cycle.preview(context)
        lead, run = assistant.supervisor.lead, partial(cycle.run, context, scheduled=scheduled)
        async with running:  # and on one machine at a time
            return str(await (lead("newsletter cycle", run) if lead else run()))

    @tool(risk=Risk.READ, trusted=True, reach=Who.OWNER)
    async def newsletter_stats() -> str:
        """The last day's issues, deliveries, failures and cost."""
        return await reports.stats(assistant, archive)

    @command("newsletter", "Work", usage="[dry-run|stats]")
    async def newsletter(context: Context, argument: str) -> Result:
        """Publish an issue of the newsletter now."""
        match "".join(filter(str.isalnum, argument.lower())):
            case "stats":
                return await assistant.executor.run("newsletter_stats", {}, context)
            case "dryrun":
                return await assistant.executor.run("run_newsletter", {"dry_run": True}, context)
        if argument:
            raise Fault("Write `/newsletter`, `/newsletter dry-run` or `/newsletter stats`.")
        return await assistant.executor.run("run_newsletter", {}, context, approved=not context.tainted)

    async def jobs() -> list[Job]:
        hourly = Job(
            Call("run_newsletter", {"scheduled": True}),
            settings.when,
            name="issue",
            title="The newsletter",
            kind="newsletter",
            audience="agent:newsletter",
            grants=outlets.grants(),
            budget=RUN_BUDGET,
        )
        return [hourly]

    return Pack(
        "newsletter",
        tools=[run_newsletter, newsletter_stats, *outlets.tools()],
        commands=[newsletter],
        missing=f"To post on X, set {X_KEYS}." if settings.x.post and not all(settings.x.keys) else "",
        jobs=jobs,
        status=partial(reports.status, archive),
        close=outlets.close,
    )
