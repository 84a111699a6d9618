"""Reading the calendar. The arguments go to the owner's own provider, so none of this is outward."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from agent.assistant import Assistant
from agent.tool import Tool
from tools import Result, Risk, tool
from tools.packs.calendar.events import DAY, Agenda, Backend, Event, Span, clashes, gaps, moment, read_time

Days = Annotated[int, Field(ge=1, le=62)]
LISTED = 300
UNTITLED = "(no title)"


@dataclass(frozen=True)
class Diary:
    """The calendar, in the owner's time zone."""

    assistant: Assistant
    backend: Callable[[], Awaitable[Backend]]

    @property
    def zone(self) -> ZoneInfo:
        return self.assistant.settings.owner.timezone

    def day(self, text: str = "") -> date:
        at = moment(read_time(text, self.zone), self.zone) if text.strip() else datetime.now(UTC)
        return at.astimezone(self.zone).date()

    async def agenda(self, span: Span) -> Agenda:
        found = await (await self.backend()).agenda(span, self.zone)
        events = (replace(each, title=each.title or UNTITLED) for each in found.events if each.span.overlaps(span))
        return replace(found, events=sorted(events, key=lambda each: (each.span.start, not each.span.all_day)))

    async def days(self, first: date, count: int) -> Agenda:
        return await self.agenda(Span.of(first, first + count * DAY, self.zone))


def warning(agenda: Agenda) -> list[str]:
    return [f"{agenda.unreadable} more could not be read; see your calendar."] if agenda.unreadable else []


def tools(diary: Diary, day_start: time, day_end: time) -> list[Tool]:
    def line(event: Event, everything: list[Event], details: bool) -> str:
        others = [each.title for each in clashes([event.span], everything) if event.busy and each is not event]
        parts = [f"- {event.span.spell(diary.zone)}: {event.title}", event.location and f"({event.location})"]
        parts += [f"**clashes with** {', '.join(others[:3])}"] if others else []
        parts += [f"Notes: {event.notes}"] if details and event.notes else []
        return " ".join(filter(None, parts))

    @tool(risk=Risk.READ, outward=False)
    async def list_events(first_day: str = "", days: Days = 1, details: bool = False) -> Result:
        """The owner's events, with clashes marked. `first_day` is like 2027-03-04; omit it for today."""
        agenda = await diary.days(diary.day(first_day), days)
        shown = agenda.events[:LISTED]
        lines = [line(event, shown, details) for event in shown]
        lines += [f"And {len(agenda.events) - LISTED} more; ask for fewer days."] if agenda.events[LISTED:] else []
        return Result("\n".join([*lines, *warning(agenda)]) or "No events.", untrusted=bool(shown))

    @tool(risk=Risk.READ, trusted=True)
    async def free_time(
        first_day: str = "", days: Days = 1, minutes: Annotated[int, Field(ge=5, le=1440)] = 30, weekends: bool = False
    ) -> str:
        """The gaps of at least `minutes` in the owner's working hours, from now on."""
        first, now = diary.day(first_day), datetime.now(UTC)
        agenda, lines = await diary.days(first, days), []
        for day in (first + n * DAY for n in range(days)):
            if weekends or days == 1 or day.weekday() < 5:
                hours = Span.of(datetime.combine(day, day_start), datetime.combine(day, day_end), diary.zone)
                left = replace(hours, start=max(hours.start, now))
                lines += [f"- {gap.spell(diary.zone)}" for gap in gaps(left, agenda.events, timedelta(minutes=minutes))]
        return "\n".join([*(lines or [f"No gap between {day_start:%H:%M} and {day_end:%H:%M}."]), *warning(agenda)])

    return [list_events, free_time]
