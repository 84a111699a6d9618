"""Finds the days that a question is about."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

from memory.recall.vocabulary import MONTHS, WEEKDAYS

Period = tuple[float, float]
ALWAYS = (-1e18, 1e18)
DAY = timedelta(days=1)
YEARS_BACK = 6  # a date with no year stands for that date in each of these
_MONTH_NUMBERS = {name: number for number, names in enumerate(MONTHS, 1) for name in names.split()}
_MONTH = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\b\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_THEN_YEAR = rf"(?:,? ?(?:of |de )?{_YEAR})"
_DATES = [
    re.compile(pattern)
    for pattern in (
        rf"\b{_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?\b",
        rf"(?:{_YEAR}年)?(?P<month>\d\d?)月(?:(?P<day>\d\d?)[日号])?",
        rf"\b{_DAY} ?(?:of |de )?{_MONTH}{_THEN_YEAR}?",
        rf"\b{_MONTH} {_DAY}\b{_THEN_YEAR}?",
        rf"\b{_MONTH}{_THEN_YEAR}",
        rf"\b(?:in|of|during|last|early|late|mid|en|em|im)[ -]{_MONTH}",
        rf"(?:\b(?:in|of|during|summer|winter|spring|autumn|fall|en|em) |(?=\d{{4}}年)){_YEAR}(?!\d)",
    )
]
_UNITS = {"day": 1, "week": 7, "month": 30, "year": 365}
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "a few": 3, "a couple of": 2}
_YESTERDAY = r"\b(?:yesterday|last night|ayer|gestern|ontem|ieri|вчера)\b|昨天|昨日|어제"
_DAY_BEFORE = r"\b(?:day before yesterday|anteayer|vorgestern|anteontem|avant-hier|позавчера)\b|前天|一昨日"
BYGONE = f"{_DAY_BEFORE}|{_YESTERDAY}"
_RELATIVE = re.compile(
    r"(?P<today>\b(?:today|earlier|this (?:morning|afternoon|evening)|hoy|heute|hoje|aujourd.hui)\b|今天|今日|今朝)"
    rf"|(?P<day_before>{_DAY_BEFORE})|(?P<yesterday>{_YESTERDAY})"
    rf"|\b(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) (?P<unit>day|week|month|year)s? ago\b"
    r"|\b(?P<which>last|past|this) (?P<span>week|month|year)(?:end)?\b"
    rf"|\b(?:last|on) (?P<weekday>{'|'.join(WEEKDAYS)})\b"
)


def periods(folded: str, now: datetime) -> tuple[list[Period], str]:
    """The periods that the text names, and the text without the calendar dates among them."""
    found: list[tuple[datetime, datetime]] = []
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)

    def take(match: re.Match[str]) -> str:
        named = _calendar(match.groupdict(), today)
        found.extend(named)
        return " " if named else match[0]

    for pattern in _DATES:
        folded = pattern.sub(take, folded)
    if not found and (match := _RELATIVE.search(folded)):
        found.append(_relative(match, today))
    return [(start.timestamp(), stop.timestamp()) for start, stop in found[: 2 * YEARS_BACK]], folded


def _calendar(parts: dict[str, str | None], today: datetime) -> list[tuple[datetime, datetime]]:
    name, day = parts.get("month"), parts.get("day")
    month = _MONTH_NUMBERS.get(name) or int(name) if name else 1
    named = []
    for year in [int(given)] if (given := parts.get("year")) else range(today.year, today.year - YEARS_BACK, -1):
        with suppress(ValueError):  # there is no such day
            start = today.replace(year=year, month=month, day=int(day or 1))
            after = (start + 31 * DAY).replace(day=1) if name else start.replace(year=year + 1)
            named.append((start, start + DAY if day else after))
    return named


def _relative(match: re.Match[str], today: datetime) -> tuple[datetime, datetime]:
    if match["unit"]:
        unit = _UNITS[match["unit"]]
        then = today - DAY * unit * min(_COUNTS.get(match["count"]) or int(match["count"]), 36500 // unit)
        return then - DAY * (unit // 2), then + DAY * (unit // 2 + 1)
    if match["span"]:
        elapsed = {"week": today.weekday(), "month": today.day - 1, "year": today.timetuple().tm_yday - 1}
        start = today - DAY * elapsed[match["span"]]
        return start - DAY * (0 if match["which"] == "this" else _UNITS[match["span"]]), today + DAY
    if match["weekday"]:
        today -= DAY * ((today.weekday() - WEEKDAYS.index(match["weekday"])) % 7 or 7)
    elif match["yesterday"]:
        today -= DAY
    elif match["day_before"]:
        today -= 2 * DAY
    return today, today + DAY
