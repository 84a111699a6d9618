"""The business agent's reports. Its mail and calendar are packs of their own."""

from typing import TYPE_CHECKING, cast

from agent.assistant import Assistant
from agent.command import command
from agent.jobs import Call, Job
from agent.pack import Pack
from memory.discovery import load
from memory.section import Section
from tools import Context, Result, Risk, tool

if TYPE_CHECKING:
    from tools.packs.business.reports import Reports

HOUR = 3600


class Settings(Section):
    briefing_time: str
    review_time: str


def build(assistant: Assistant, settings: Settings) -> Pack:
    async def reporter(context: Context) -> "Reports":
        return cast("Reports", (await load("tools.packs.business.reports")).Reports(assistant, context))

    @tool(risk=Risk.READ, outward=False, seconds=150)
    async def morning_briefing(context: Context) -> Result:
        """Today's calendar, weather, urgent mail, notes and priorities."""
        return await (await reporter(context)).briefing()

    @tool(risk=Risk.READ, outward=False, seconds=150)
    async def weekly_review(context: Context) -> Result:
        """The past week and the next: events, urgent mail, notes and priorities."""
        return await (await reporter(context)).review()

    @command("briefing", "Work", usage="[week]")
    async def briefing(context: Context, argument: str) -> Result | str:
        """Today's briefing, or the weekly review."""
        if not (name := {"": "morning_briefing", "week": "weekly_review"}.get(argument.lower())):
            return "Write `/briefing` or `/briefing week`."
        return await assistant.executor.run(name, {}, context)

    async def jobs() -> list[Job]:
        reports = (
            ("morning_briefing", "Morning briefing", settings.briefing_time, 6 * HOUR),
            ("weekly_review", "Weekly review", settings.review_time, 72 * HOUR),
        )
        return [
            Job(Call(name), when, name, title, kind="briefing", stale_after=fresh_for)
            for name, title, when, fresh_for in reports
        ]

    return Pack("business", tools=[morning_briefing, weekly_review], commands=[briefing], jobs=jobs)
