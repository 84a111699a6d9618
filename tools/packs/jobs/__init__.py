"""Reminders, schedules, objectives and watchers, and the scheduler that runs every pack's jobs."""

from agent.assistant import Assistant
from agent.jobs import Jobs, JobState
from agent.jobs.scheduler import Scheduler
from agent.pack import Pack
from agent.prompts import prompt
from agent.tables.jobs import jobs
from tools.packs.jobs import commands, making, steering, watching
from tools.packs.jobs.maker import Maker
from tools.packs.jobs.settings import Settings

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    assistant.outbox.quiet_hours = settings.quiet_hours
    maker = Maker(assistant, settings)

    async def status() -> str:
        active = jobs.c.state == JobState.ACTIVE
        total, failing = [await Jobs(assistant).count(where) for where in (active, active & (jobs.c.failures > 0))]
        return f"{total} active, {failing} failing" if total else ""

    return Pack(
        "jobs",
        "objectives, watchers, managing schedules",
        prompt("jobs"),
        tools=[*making.tools(maker), watching.watch_tool(assistant, maker), *steering.tools(assistant, maker)],
        commands=commands.commands(assistant),
        services={"scheduler": Scheduler(assistant, settings.concurrency).run},
        status=status,
    )
