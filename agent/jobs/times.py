"""Turns a typed time into a trigger. What the words leave open is an error, or is stated in the receipt."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time
from zoneinfo import ZoneInfo

from agent.clock import instant, spell
from agent.jobs.phrases import DAY, WEEKDAY, Unreadable, read
from agent.jobs.readings import NO_TIME, once, recurring
from agent.jobs.triggers import Trigger
from memory.faults import Fault

LONGEST = 200
YEARS_AHEAD = 100
ZONES = {
    "utc|gmt": "UTC",
    "p[sd]?t|pacific": "America/Los_Angeles",
    "m[sd]t|mountain": "America/Denver",
    "ct|cdt": "America/Chicago",
    "e[sd]?t|eastern": "America/New_York",
    "ces?t": "Europe/Paris",
    "bst|uk(?= time)": "Europe/London",
    "jst": "Asia/Tokyo",
}
CONTINENTS = ("Europe", "America", "Asia", "Australia", "Africa")
_FIELD = r"(?:[\d*?,/#lw-]|(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))+"
_CRON = rf"(?:cron:? )?((?:[\d*,/-]+ ){{2}}[\d*?,/lw-]+(?: {_FIELD}){{2}}|@(?:hourly|daily|weekly|monthly|yearly))"
_ENDING = r"(?i)(.+[^,]),? (until|till?|through|ending|for) (?:the next )?(.+)"
# "From 9am until 5pm" and "Monday through Friday" say when it runs, and not when it ends.
_RANGE = rf"(?i)(?:\bfrom [\d:. ]+(?:[ap]\.?m\.?)? (?:until|till?)|\b(?:{WEEKDAY}) through)$"
_DAYS_OR_END = rf"(?i).*\b(?:every|from|day) (?:{WEEKDAY}) (?:until|till?) (?:{WEEKDAY})(?: at .+)?"  # could be either


def parse_when(text: str, now: float, zone: ZoneInfo) -> Trigger:
    if len(text) > LONGEST:
        raise Unreadable(text)
    words, named = _without_zone(" ".join(text.strip(" \"'`“”").split()))
    words, joint, end = _without_end(words)
    if not named:
        words, named = _without_zone(words)
    zone = ZoneInfo(named) if named else zone
    try:
        trigger = _with_end(words, joint, end, now, zone) if end else _trigger(words, now, zone)
    except Unreadable:
        raise Unreadable(text) from None
    except (ValueError, OverflowError):
        raise Fault(f"{text!r} is not a date that the calendar has.") from None
    for moment in (trigger.at, trigger.until):
        if moment is not None and moment > now + YEARS_AHEAD * 366 * DAY:
            raise Fault(f"{text!r} is more than {YEARS_AHEAD} years away; give a nearer time.")
        if moment is not None and moment <= now:
            raise Fault(f"{text!r} is in the past, since it is now {spell(now, zone)}; give a later time.")
    return replace(trigger, zone=named)


def _trigger(words: str, now: float, zone: ZoneInfo) -> Trigger:
    if words.lower() in ("now", "right now", "immediately", "asap"):
        return Trigger()
    if cron := re.fullmatch(_CRON, words.lower()):
        return Trigger(cron=[cron[1]])
    if stamp := re.fullmatch(r"(?i:at |on )?(\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d[\d:.+Zz-]*)", words):
        given = datetime.fromisoformat(stamp[1].upper())
        return Trigger(given.timestamp() if given.tzinfo else instant(given, zone))
    phrase = read(words)
    return (recurring if phrase.repeats else once)(phrase, words, now, zone)


def _with_end(words: str, joint: str, end: str, now: float, zone: ZoneInfo) -> Trigger:
    trigger = _trigger(words, now, zone)
    if not trigger.recurring or re.fullmatch(_DAYS_OR_END, f"{words} {joint} {end}"):
        raise Unreadable(words)
    if NO_TIME in trigger.assumed and (hour := re.fullmatch(r"(?i)(.+?),? (at .+)", end)):
        trigger, end = _trigger(f"{words} {hour[2]}", now, zone), hour[1]  # as in "daily for a week at 8am"
    return replace(trigger, until=_last_moment(f"in {end}" if joint == "for" else end, now, zone))


def _last_moment(end: str, now: float, zone: ZoneInfo) -> float | None:
    """A day is included whole. Said on a Monday, "until Monday" is a week ahead."""
    phrase = read(end)
    if phrase.repeats:
        raise Unreadable(end)
    on_a_day = phrase.weekdays or phrase.days or phrase.days_ahead is not None
    if on_a_day and not phrase.times:
        phrase.times = [time(23, 59, 59)]
        phrase.next |= not phrase.days
    return once(phrase, end, now, zone).at


def _without_end(text: str) -> tuple[str, str, str]:
    """The words of the schedule; "until" or "for", say; and the words of its end, if it has one."""
    match = re.fullmatch(_ENDING, text)
    if not match or re.search(_RANGE, text[: match.end(2)]):
        return text, "", ""
    return match[1], match[2].lower(), match[3]


def _without_zone(text: str) -> tuple[str, str]:
    if match := re.fullmatch(r"(.+?) (?:in )?\(?([A-Z][a-z]+/[A-Z][\w/-]+)\)?(?: time)?", text):
        try:
            return match[1], ZoneInfo(match[2]).key
        except (KeyError, ValueError, OSError):
            raise Fault(f"{match[2]} is not a time zone; name one such as Europe/Lisbon.") from None
    for pattern, name in ZONES.items():
        if match := re.fullmatch(rf"(.+?) \(?(?:{pattern})\)?(?: time)?", text, re.IGNORECASE):
            return match[1], name
    for city in ("[a-z]+ [a-z]+", "[a-z]+"):  # as in "New York time"
        if match := re.fullmatch(rf"(.+) ({city}) time", text, re.IGNORECASE):
            for continent in CONTINENTS:
                with suppress(KeyError, ValueError, OSError):
                    return match[1], ZoneInfo(f"{continent}/{match[2].title().replace(' ', '_')}").key
    return text, ""
