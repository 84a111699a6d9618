"""What a phrase means on the calendar: one time, or a rule for many."""

import calendar
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from agent.clock import instant, wall
from agent.jobs.phrases import DAY, PARTS_OF_DAY, Phrase, Unreadable
from agent.jobs.triggers import Trigger
from memory.faults import Fault

NO_TIME = "You gave no time of day"


def _times_of(phrase: Phrase) -> tuple[list[time], str]:
    if phrase.times:
        return sorted(set(phrase.times)), phrase.assumed
    usual = time(PARTS_OF_DAY[phrase.part_of_day or "morning"])
    return [usual], f"{NO_TIME}, so I took {usual:%H:%M}."


def once(phrase: Phrase, text: str, now: float, zone: ZoneInfo) -> Trigger:
    here = wall(now, zone)
    on_a_day = bool(phrase.weekdays or phrase.days or phrase.days_ahead is not None)
    timed = bool(phrase.times or phrase.part_of_day)
    if len(phrase.times) > 1 or len(phrase.days) > 1 or len(phrase.weekdays) > 1 or phrase.between:
        raise Fault(f'{text!r} names several times; give one, or start with "every" if it should repeat.')
    next_week = phrase.next and phrase.seconds == 7 * DAY and bool(phrase.weekdays)
    next_month = phrase.next and phrase.months == 1 and bool(phrase.days)
    (clock, *_), assumed = _times_of(phrase)
    if (phrase.seconds or phrase.months) and not (next_week or next_month):
        if on_a_day or (phrase.seconds % DAY and timed):
            raise Unreadable(text)
        if (phrase.seconds % DAY or phrase.elapsed) and not (phrase.months or timed):
            return Trigger(now + phrase.seconds)
        ahead = _add_months(here, phrase.months) + timedelta(seconds=phrase.seconds)
        if not timed:
            return Trigger(instant(ahead, zone))
        return Trigger(instant(datetime.combine(ahead, clock), zone), assumed=assumed)
    if not on_a_day and not timed:
        raise Unreadable(text)

    today = here.date()
    if next_month:
        first = _add_months(here, 1).date().replace(day=1)
        days = [first + timedelta(n) for n in range(calendar.monthrange(first.year, first.month)[1])]
    elif phrase.year:
        days = [date(phrase.year, phrase.month, phrase.days[0])]
    elif phrase.days_ahead is not None:
        days = [today + timedelta(phrase.days_ahead)]
    else:
        start = 7 - today.weekday() if next_week else int(phrase.next)
        days = [today + timedelta(n) for n in range(start, start + (8 * 366 if phrase.month else 92))]
    still_tonight = phrase.days_ahead == 0 and here.time() < clock  # "tonight at 1am", said just after midnight
    spill = timedelta(int(on_a_day and phrase.spills(clock) and not still_tonight))
    slots = ((day, instant(datetime.combine(day + spill, clock), zone)) for day in days if _on_date(phrase, day))
    slots = ((day, slot) for day, slot in slots if slot > now or len(days) == 1)
    for day, slot in slots:
        if not phrase.weekdays or day.weekday() in phrase.weekdays:
            if phrase.next and phrase.weekdays and not next_week:
                assumed = f"I took the first {day:%A} after today. {assumed}".strip()
            return Trigger(slot, assumed=assumed)
        if phrase.days or len(days) == 1:
            raise Fault(f"{day.day} {day:%B %Y} is a {day:%A}; correct the date or the weekday.")
    raise ValueError


def _on_date(phrase: Phrase, day: date) -> bool:
    left = calendar.monthrange(day.year, day.month)[1] - day.day
    return (
        phrase.month in (0, day.month)
        and (not phrase.days or day.day in phrase.days or (-1 in phrase.days and not left))
        and (phrase.nth in (0, (day.day + 6) // 7) or (phrase.nth == -1 and left < 7))
    )


def _add_months(moment: datetime, months: int) -> datetime:
    year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
    return moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))


def recurring(phrase: Phrase, text: str, now: float, zone: ZoneInfo) -> Trigger:
    if phrase.days_ahead is not None or phrase.year or phrase.next or (phrase.seconds and phrase.months):
        raise Unreadable(text)
    timed = bool(phrase.times or phrase.part_of_day)
    if phrase.seconds % DAY or (phrase.elapsed and not timed and not phrase.weekdays):
        return _within_days(phrase, text, now)
    here, period = wall(now, zone), int(phrase.seconds // DAY)
    if phrase.between or not (period or phrase.months or phrase.weekdays or phrase.days or timed):
        raise Unreadable(text)
    times, assumed = _times_of(phrase)
    if (phrase.days or phrase.nth) and any(map(phrase.spills, times)):
        raise Fault('That could be at the start or the end of the day; give the hour alone, as in "12am" or "11:59pm".')
    if period > 1 and not (period == 7 and phrase.weekdays):
        if phrase.days or len(times) > 1 or len(phrase.weekdays) > (0 if period % 7 else 1):
            raise Unreadable(text)
        starts = (datetime.combine(here + timedelta(n), times[0]) for n in range(8))
        weekdays = _weekdays_at(phrase, times[0]) or range(7)
        first = next(s for s in starts if instant(s, zone) > now and s.weekday() in weekdays)
        return Trigger(instant(first, zone), days=period, start=first.isoformat(), assumed=assumed)

    if (phrase.weekdays and (phrase.days or phrase.months) and not phrase.nth) or (phrase.month and phrase.months % 12):
        raise Unreadable(text)
    if phrase.months and 12 % phrase.months:
        raise Fault("A schedule can repeat every 1, 2, 3, 4, 6 or 12 months.")
    days = phrase.days or ([here.day] if phrase.months and not phrase.nth else [])
    if max(days, default=0) > 28 and not phrase.month:
        assumed = f"A month that lacks that day is skipped. {assumed}".strip()
    in_step = [month for month in range(1, 13) if (month - here.month) % (phrase.months or 1) == 0]
    months = str(phrase.month or ("*" if len(in_step) == 12 else ",".join(map(str, in_step))))
    dates = ",".join("L" if day == -1 else str(day) for day in days) or "*"
    lines = [f"{t.minute} {t.hour} {dates} {months} {_field(_weekdays_at(phrase, t), phrase.nth)}" for t in times]
    return Trigger(cron=lines, assumed=assumed)


def _within_days(phrase: Phrase, text: str, now: float) -> Trigger:
    seconds = phrase.seconds
    if phrase.times or phrase.part_of_day or phrase.days or phrase.nth:
        raise Unreadable(text)
    if seconds < 1:
        raise Fault("The shortest interval is one second.")
    if not phrase.weekdays and not phrase.between:
        return Trigger(now + seconds, seconds=seconds)
    start, end = (t.hour * 60 + t.minute for t in phrase.between or (time(0), time(23, 59)))
    if seconds % 60 or end <= start:
        raise Fault("Between two times, the interval must be whole minutes and the first time the earlier one.")
    by_hour: dict[int, list[str]] = {}
    for minute in range(start, end + 1, int(seconds // 60)):
        by_hour.setdefault(minute // 60, []).append(str(minute % 60))
    by_minutes: dict[str, list[str]] = {}
    for hour, minutes in by_hour.items():
        by_minutes.setdefault(",".join(minutes), []).append(str(hour))
    weekdays = _field(phrase.weekdays)
    return Trigger(cron=[f"{at} {','.join(hours)} * * {weekdays}" for at, hours in by_minutes.items()])


def _weekdays_at(phrase: Phrase, clock: time) -> list[int]:
    return [(day + phrase.spills(clock)) % 7 for day in phrase.weekdays]


def _field(weekdays: list[int], nth: int = 0) -> str:
    numbers = ",".join(str((day + 1) % 7) for day in sorted(set(weekdays))) or "*"
    return f"L{numbers}" if nth == -1 else f"{numbers}#{nth}" if nth else numbers
