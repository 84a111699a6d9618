"""Events, the shape of a calendar, and the arithmetic of clashes and free time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal, Protocol
from zoneinfo import ZoneInfo

from memory.faults import Fault

Repeat = Literal["never", "daily", "weekdays", "weekly"]
RULES = {"daily": "FREQ=DAILY", "weekdays": "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR", "weekly": "FREQ=WEEKLY"}
DAY = timedelta(days=1)
CHECKED_DAYS = 28  # how far ahead a repeating event is checked for clashes


@dataclass(frozen=True, slots=True)
class Span:
    """Its ends are in UTC, because Python compares two times of one zone by the wall clock."""

    start: datetime
    end: datetime
    all_day: bool = False

    @classmethod
    def of(cls, start: date, end: date, zone: ZoneInfo) -> "Span":
        return cls(moment(start, zone), moment(end, zone), not isinstance(start, datetime))

    def overlaps(self, other: "Span") -> bool:
        return (self.start < other.end and other.start < self.end) or self.start == other.start

    def local(self, zone: ZoneInfo) -> tuple[date, date]:
        start, end = self.start.astimezone(zone), self.end.astimezone(zone)
        return (start.date(), end.date()) if self.all_day else (start, end)

    def spell(self, zone: ZoneInfo) -> str:
        start, end = self.local(zone)
        if self.all_day:
            return f"{start:%a %-d %b}{f' to {end - DAY:%a %-d %b}' if end - start > DAY else ''}, all day"
        same_day = f"{start:%F}" == f"{end:%F}"
        return f"{start:%a %-d %b %H:%M}{f'–{end:%H:%M}' if same_day else f' to {end:%a %-d %b %H:%M}'}"


@dataclass(frozen=True, slots=True)
class Event:
    """One occurrence. Anyone who can send an invitation may have written its words."""

    title: str
    span: Span
    location: str = ""
    notes: str = ""
    busy: bool = True
    handle: Any = field(default=None, repr=False)  # how its calendar finds it again


@dataclass(frozen=True, slots=True)
class Agenda:
    events: list[Event]
    unreadable: int = 0


class Backend(Protocol):
    async def agenda(self, span: Span, zone: ZoneInfo) -> Agenda:
        """At least the occurrences in the span, without those that are cancelled or declined."""

    async def add(self, event: Event, repeat: Repeat, zone: ZoneInfo) -> None: ...

    async def move(self, event: Event, span: Span, zone: ZoneInfo) -> None:
        """Of a series, only this occurrence. The same goes for `delete`."""

    async def delete(self, event: Event) -> None: ...

    async def close(self) -> None: ...


def moment(value: date, zone: ZoneInfo) -> datetime:
    """A date is its midnight, and a time with no zone is the owner's."""
    at = value if isinstance(value, datetime) else datetime.combine(value, time())
    return (at if at.tzinfo else at.replace(tzinfo=zone)).astimezone(UTC)


def read_time(text: str, zone: ZoneInfo) -> date:
    text = text.strip()
    try:
        value = date.fromisoformat(text) if len(text) <= len("2027-03-04") else datetime.fromisoformat(text)
    except ValueError:
        raise Fault("Give a time as 2027-03-04T15:00, or a whole day as 2027-03-04.") from None
    if not 1970 < value.year < 2200:
        raise Fault(f"The year {value.year} is out of range.")
    if isinstance(value, datetime) and not value.tzinfo and moment(value, zone).astimezone(zone).time() != value.time():
        raise Fault(f"The clocks skip {value:%H:%M} on {value:%-d %B} in {zone.key}; give another time.")
    return value


def read_span(start: str, end: str, zone: ZoneInfo) -> Span:
    first, last = read_time(start, zone), read_time(end, zone)
    if isinstance(first, datetime) != isinstance(last, datetime):
        raise Fault("The start and the end should both be times, or both be days.")
    span = Span.of(first, last if isinstance(last, datetime) else last + DAY, zone)
    if span.end <= span.start:
        raise Fault("The end should come after the start.")
    return span


def occurrences(span: Span, repeat: Repeat, zone: ZoneInfo) -> list[Span]:
    start, end = span.local(zone)
    if repeat == "weekdays" and start.weekday() > 4:
        raise Fault("An event on weekdays should start on one.")
    days = range(0, 1 if repeat == "never" else CHECKED_DAYS, 7 if repeat == "weekly" else 1)
    kept = (n for n in days if repeat != "weekdays" or (start + n * DAY).weekday() < 5)
    return [span, *(Span.of(start + n * DAY, end + n * DAY, zone) for n in kept if n)]


def clashes(spans: Sequence[Span], events: Iterable[Event]) -> list[Event]:
    return [event for event in events if event.busy and any(event.span.overlaps(span) for span in spans)]


def gaps(within: Span, events: Iterable[Event], least: timedelta) -> list[Span]:
    found, cursor = [], within.start
    for span in sorted((event.span for event in clashes([within], events)), key=lambda span: span.start):
        found.append(Span(cursor, span.start))
        cursor = max(cursor, span.end)
    return [gap for gap in (*found, Span(cursor, within.end)) if gap.end - gap.start >= least]
