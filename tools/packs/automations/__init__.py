"""The standing automations: a daily report, and a daily proposal. Both are off until the owner turns them on."""

import time

from sqlalchemy import select

from agent.assistant import Assistant
from agent.jobs import Call, Job, Jobs, Task
from agent.pack import Pack
from agent.policy import Autonomy, Who
from agent.prompts import prompt
from agent.settings import Dollars
from agent.tables.threads import threads
from agent.threads import BACKGROUND
from memory.discovery import load
from memory.events import OWNER, Kind
from memory.section import Section
from memory.tables.log import events
from tools import Context, Fault, Risk, tool

NAME = "automations"
DAY = 86400
PROPOSER = "self_improvement"
PROPOSER_TOOLS = [NAME, "recall", "list_jobs", "skills"]


class Automation(Section):
    enabled: bool
    when: str


class Settings(Section):
    daily_stats: Automation
    self_improvement: Automation
    self_improvement_budget_usd: Dollars


def build(assistant: Assistant, settings: Settings) -> Pack:
    jobs = Jobs(assistant)

    def require_private(context: Context) -> None:
        if not context.thread.private:
            raise Fault("That is for the owner's private conversations only.")

    @tool(risk=Risk.READ, trusted=True, reach=Who.OWNER)
    async def daily_stats(context: Context) -> str:
        """Tool use, extraction, cost, jobs and errors of the last 24 hours."""
        require_private(context)
        return str(await (await load("tools.packs.automations.report")).report(assistant, time.time() - DAY))

    @tool(risk=Risk.READ, trusted=True, reach=Who.OWNER)
    async def recent_activity(context: Context) -> str:
        """What the owner has asked for this week, and your earlier proposals."""
        require_private(context)
        chats = select(threads.c.id).where(threads.c.audience == OWNER, threads.c.channel != BACKGROUND)
        said = select(events).where(events.c.thread.in_(chats), events.c.kind == Kind.MESSAGE, ~events.c.untrusted)
        said = said.where(events.c.time > time.time() - 7 * DAY).order_by(events.c.id.desc()).limit(30)
        proposer = await jobs.named(PROPOSER)
        earlier = (
            [run for run in await jobs.runs(proposer.id) if run.finished and not run.untrusted] if proposer else []
        )
        lines = ["The owner said, newest first:", *(f"- {e.text[:150]}" for e in await assistant.log.select(said))]
        return "\n".join([*lines, "Your earlier proposals:", *(f"- {run.outcome[:200]}" for run in earlier[:14])])

    async def declare(job: Job, wanted: bool) -> None:
        """A setting acts when it changes, so that pausing the job by hand outlasts a restart."""
        key = f"{NAME}:{job.name}"
        if wanted or await assistant.state.get(key):
            changed = wanted != await assistant.state.get(key, False)
            await jobs.put(job, enabled=wanted if changed else None)
            await assistant.state.set(key, wanted or None)

    async def declare_both() -> None:
        stats, improvement = settings.daily_stats, settings.self_improvement
        reporter = Job(Call("daily_stats"), stats.when, "daily_stats", "Daily stats", NAME, channel="email")
        proposer = Job(
            Task(prompt(PROPOSER)),
            improvement.when,
            name=PROPOSER,
            title="Daily self-improvement",
            source=PROPOSER,
            kind="suggestion",
            stale_after=DAY / 2,
            budget=settings.self_improvement_budget_usd,
            options={"autonomy": Autonomy.READ_ONLY, "steps": 6, "packs": [NAME], "only": PROPOSER_TOOLS},
            priority=10,
        )
        await declare(reporter, stats.enabled)
        await declare(proposer, improvement.enabled)

    return Pack(NAME, tools=[daily_stats, recent_activity], services={NAME: declare_both})
