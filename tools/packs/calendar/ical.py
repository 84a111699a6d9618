"""Reads and edits iCalendar text. It is heavy and it blocks: fetch it with `load`, and call it in a thread."""

from collections.abc import Collection
from copy import deepcopy
from datetime import UTC, date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events

from agent.mail import one_line
from memory.faults import Fault
from tools.packs.calendar.events import DAY, RULES, Event, Repeat, Span


def read(text: str, span: Span, zone: ZoneInfo, owner: Collection[str]) -> list[Event] | None:
    """The occurrences in one resource, each with its RECURRENCE-ID as its handle. None if it cannot be read."""
    try:
        calendar = _parse(text)
        if any(_too_frequent(rule, part.start) for part in calendar.events for rule in _all(part, "RRULE")):
            return None
        for part in calendar.events:
            _align(part)
        # A day wider, since dates and floating times have no zone until they are given the owner's.
        parts = recurring_ical_events.of(calendar).between(span.start - DAY, span.end + DAY)
        return [_event(part, zone) for part in parts if not _is_off(part, owner)]
    except Exception:  # an invitation can hold anything, and must not hide the rest of the calendar
        return None


def new(uid: str, event: Event, repeat: Repeat, zone: ZoneInfo) -> bytes:
    part = icalendar.Event()
    fields = {"UID": uid, "SUMMARY": event.title, "LOCATION": event.location, "DESCRIPTION": event.notes}
    for name, value in fields.items():
        if value:
            part.add(name, value)
    if repeat in RULES:
        part.add("RRULE", icalendar.vRecur.from_ical(RULES[repeat]))
    calendar = icalendar.Calendar({"VERSION": "2.0", "PRODID": "-//Famulus//EN"})
    calendar.add_component(part)
    return _placed(calendar, part, event.span, zone)


def moved(text: str, occurrence: date, span: Span, zone: ZoneInfo) -> bytes:
    calendar = _parse(text)
    series, part = _parts(calendar, occurrence)
    if part is None:
        part = deepcopy(series)
        for name in ("RRULE", "RDATE", "EXDATE"):
            part.pop(name, None)
        part.add("RECURRENCE-ID", _as_in(series, occurrence))
        calendar.add_component(part)
    part["SEQUENCE"] = int(part.get("SEQUENCE", 0)) + 1
    return _placed(calendar, part, span, zone)


def without(text: str, occurrence: date) -> bytes | None:
    """None if nothing is left."""
    calendar = _parse(text)
    series, part = _parts(calendar, occurrence)
    calendar.subcomponents = [each for each in calendar.subcomponents if each is not part]
    if series is not None:
        series.add("EXDATE", _as_in(series, occurrence))
    return bytes(calendar.to_ical()) if calendar.events else None


def _parse(text: str) -> Any:
    return icalendar.Calendar.from_ical(text.encode())  # as bytes, since a string may be taken for a file's name


def _parts(calendar: Any, occurrence: date) -> tuple[Any, Any]:
    """The repeating component, and the one that stands for this occurrence alone. Either may be None."""
    series = single = None
    for part in calendar.events:
        if "RECURRENCE-ID" in part:
            if "RANGE" in part["RECURRENCE-ID"].params:
                raise Fault("One occurrence of this series cannot be changed alone; change it in your calendar.")
            single = part if part["RECURRENCE-ID"].dt == occurrence else single
        elif "RRULE" in part or "RDATE" in part:
            series = part
        else:
            single = part if single is None else single
    return series, single


def _as_in(series: Any, occurrence: date) -> date:
    """Servers want an exception in the zone of its series."""
    zone = getattr(series.start, "tzinfo", None)
    return occurrence.astimezone(zone) if zone and isinstance(occurrence, datetime) else occurrence


def _placed(calendar: Any, part: Any, span: Span, zone: ZoneInfo) -> bytes:
    for name in ("DTSTART", "DTEND", "DURATION", "DTSTAMP"):
        part.pop(name, None)
    for name, value in zip(("DTSTART", "DTEND", "DTSTAMP"), (*span.local(zone), datetime.now(UTC)), strict=True):
        part.add(name, value)
    calendar.add_missing_timezones(first_date=span.start.date() - 366 * DAY, last_date=span.end.date() + 3660 * DAY)
    return bytes(calendar.to_ical())


def _all(part: Any, name: str) -> list[Any]:
    found = part.get(name, [])
    return found if isinstance(found, list) else [found]


def _align(part: Any) -> None:
    """The library takes an event's length by the wall clock of its start, and a last day for that day's midnight."""
    if not isinstance(start := part["DTSTART"].dt, datetime):
        return
    if start.tzinfo and "DTEND" in part and getattr(end := part["DTEND"].dt, "tzinfo", None):
        part.DTEND = end.astimezone(start.tzinfo)
    for rule in _all(part, "RRULE"):
        if "UNTIL" in rule and not isinstance(last := rule["UNTIL"][0], datetime):
            until = datetime.combine(last, time(23, 59, 59), start.tzinfo)
            rule["UNTIL"] = [until.astimezone(UTC) if start.tzinfo else until]


def _too_frequent(rule: Any, start: date) -> bool:
    """Expanding such a rule could take hours."""
    times_a_day = len(rule.get("BYHOUR", [0])) * len(rule.get("BYMINUTE", [0])) * len(rule.get("BYSECOND", [0]))
    frequency = rule["FREQ"][0]
    ancient = start.year < 1900 and frequency != "YEARLY"  # a birthday with no year is stored in 1604
    return frequency in ("SECONDLY", "MINUTELY", "HOURLY") or times_a_day > 6 or ancient


def _is_off(part: Any, owner: Collection[str]) -> bool:
    declined = (each for each in _all(part, "ATTENDEE") if each.params.get("PARTSTAT", "").upper() == "DECLINED")
    cancelled = str(part.get("STATUS", "")).upper() == "CANCELLED"
    return cancelled or any(each.lower().removeprefix("mailto:") in owner for each in declined)


def _event(part: Any, zone: ZoneInfo) -> Event:
    span = Span.of(part.start, part.end, zone)
    busy = str(part.get("TRANSP", "TRANSPARENT" if span.all_day else "OPAQUE")).upper() == "OPAQUE"
    title, location, notes = (str(part.get(name, "")) for name in ("SUMMARY", "LOCATION", "DESCRIPTION"))
    return Event(one_line(title), span, one_line(location), one_line(notes, 1000), busy, part["RECURRENCE-ID"].dt)
