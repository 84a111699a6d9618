"""Quiet hours hold back what nobody asked for. They look at a message's kind, and never at its text."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator

from agent.clock import instant, wall
from memory.section import CommaList, Section


def time_of_day(value: Any) -> time:
    if isinstance(value, int) and value >= 60:  # YAML reads an unquoted 19:30 as a number in base 60
        value = f"{value // 60}:{value % 60:02}"
    match = re.fullmatch(r"(\d\d?)(?:[:.]([0-5]\d)(?::00)?)? ?([ap]m)?", str(value).strip().lower())
    if not match or int(match[1]) > (12 if match[3] else 24):
        raise ValueError("it should be a time of day such as 19:30")
    hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1]) % 24
    return time(hour, int(match[2] or 0))


class QuietWindow(Section):
    start: Annotated[time, BeforeValidator(time_of_day)]
    end: Annotated[time, BeforeValidator(time_of_day)]
    allowed: CommaList[str]

    def holds(self, kind: str, clock: time) -> bool:
        inside = self.start <= clock < self.end if self.start <= self.end else not self.end <= clock < self.start
        return inside and _words(kind) not in map(_words, self.allowed)


class QuietHours(Section):
    enabled: bool
    morning: QuietWindow
    evening: QuietWindow
    emergency_keywords: CommaList[str]

    def release(self, kind: str, moment: float, zone: ZoneInfo) -> float:
        """When a message of this kind may go, if it is ready at `moment`."""
        if not self.enabled or any(_words(keyword) in _words(kind) for keyword in self.emergency_keywords):
            return moment
        windows, today = (self.morning, self.evening), wall(moment, zone).date()
        closings = (datetime.combine(today + timedelta(n), window.end) for n in (0, 1) for window in windows)
        # In an hour that is repeated, a window's end comes twice.
        ends = {end for at in closings for end in (instant(at, zone), at.replace(tzinfo=zone, fold=1).timestamp())}
        moments = [moment, *sorted(end for end in ends if end > moment)]
        free = (at for at in moments if not any(window.holds(kind, wall(at, zone).time()) for window in windows))
        return next(free, moments[1])  # windows that cover the whole day must not hold a message for ever


def _words(kind: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", kind.lower()), ""])
