"""Nudges through the day, and a record of the morning routine. None of it calls a model."""

from datetime import date, datetime
from typing import Annotated, Literal, get_args

from pydantic import Field

from agent.assistant import Assistant
from agent.command import command
from agent.jobs import Call, Job
from agent.pack import Pack
from memory.section import Section
from tools import Context, Fault, Result, Risk, tool
from tools.packs.wellbeing import nudges
from tools.packs.wellbeing.routine import Activity, Routine, read_day
from tools.sources import consult

HOUR = 3600


class Settings(Section):
    morning_time: str
    wind_down_time: str
    bedtime: str
    check_in_time: str
    weekly_goal: Annotated[int, Field(ge=1, le=7)]
    run: nudges.RunningWeather


def build(assistant: Assistant, settings: Settings) -> Pack:
    routine = Routine(assistant.state)

    def today() -> date:
        return datetime.now(assistant.settings.owner.timezone).date()

    @tool(risk=Risk.READ, trusted=True)
    async def wellbeing_nudge(context: Context, moment: Literal["morning", "wind_down", "bedtime"]) -> Result:
        """The nudge for a time of day. The morning's picks a run or yoga by the weather."""
        if moment != "morning":
            return Result(nudges.evening(moment, today()))
        if await routine.on(today()):
            return Result("Today's routine is already recorded." if context.turn else "")
        weather = await consult(assistant, context, "weather", "weather")
        advice = nudges.UNKNOWN if weather.failed else nudges.suggestion(weather.text, settings.run)
        text = f"Good morning. {advice}\nAfterwards, send `/routine run` or `/routine yoga`."
        return Result(text, untrusted=weather.untrusted and not weather.failed)

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True)
    async def record_routine(activity: Activity, day: str = "today") -> Result:
        """Record a day's routine: `done` is any other exercise, and `clear` erases the day. `day` may be yesterday,
        a weekday or a date."""
        await routine.record(when := read_day(day, today()), activity)
        told = f"{'Cleared the record' if activity == 'clear' else f'Recorded {activity}'} for {when:%A %-d %B}."
        return Result(told, receipt=told)

    @tool(risk=Risk.READ, trusted=True)
    async def routine_check_in() -> str:
        """How the routine went in the last seven days."""
        return await routine.report(today(), settings.weekly_goal)

    @command("routine", "Work", usage="[ACTIVITY [DAY]]")
    async def routine_command(context: Context, argument: str) -> Result:
        """Record your morning routine, or see the week."""
        if not argument:
            return await assistant.executor.run("routine_check_in", {}, context)
        activity, *day = argument.lower().split()
        if activity not in get_args(Activity):
            raise Fault(f"Write `/routine ACTIVITY [DAY]`, with one of: {', '.join(get_args(Activity))}.")
        return await assistant.executor.run("record_routine", {"activity": activity, "day": " ".join(day)}, context)

    async def jobs() -> list[Job]:
        def nudge(moment: str) -> Call:
            return Call("wellbeing_nudge", {"moment": moment})

        plan = (
            ("morning", "Morning nudge", nudge("morning"), settings.morning_time, 2 * HOUR),
            ("wind-down", "Wind down", nudge("wind_down"), settings.wind_down_time, HOUR),
            ("bedtime", "Bedtime", nudge("bedtime"), settings.bedtime, HOUR),
            ("check-in", "Weekly check-in", Call("routine_check_in"), settings.check_in_time, 24 * HOUR),
        )
        return [
            Job(call, when, name, title, kind="wellbeing-nudge", stale_after=fresh_for)
            for name, title, call, when, fresh_for in plan
        ]

    tools = [wellbeing_nudge, record_routine, routine_check_in]
    return Pack("wellbeing", tools=tools, commands=[routine_command], jobs=jobs)
