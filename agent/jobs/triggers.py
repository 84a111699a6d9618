"""When a job runs: now, at a time, at an interval, or by the calendar."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from agent.clock import instant, spell, wall
from memory.discovery import load
from memory.faults import Fault

ROUNDING = 0.001  # so that "every hour for 3 hours" has its third run


@dataclass(frozen=True, slots=True)
class Trigger:
    at: float | None = None  # its only slot, or the first of an interval; with nothing set, it runs at once
    seconds: float = 0  # an interval of elapsed time
    days: int = 0  # an interval that keeps its time of day, counted from `start`
    start: str = ""  # a wall-clock time, in ISO form
    cron: Sequence[str] = ()
    until: float | None = None  # no slot is later
    zone: str = ""  # unset: the owner's
    assumed: str = ""  # what the words left open, for the receipt

    @property
    def recurring(self) -> bool:
        return bool(self.seconds or self.days or self.cron)

    @property
    def immediate(self) -> bool:
        return self.at is None and not self.cron

    @property
    def by_the_clock(self) -> bool:
        """Whether its slots depend on the owner's zone."""
        return bool(self.cron or self.days) and not self.zone

    async def first(self, now: float, zone: ZoneInfo) -> float:
        slot = await self.after(now, zone)
        if self.until and not slot:
            raise Fault(f"No run falls before that schedule's end, {spell(self.until, zone)}; give a later end.")
        return slot or self.at or now

    async def after(self, moment: float, zone: ZoneInfo) -> float | None:
        """The first slot that is later than `moment`."""
        slot = await self._endless(moment, ZoneInfo(self.zone) if self.zone else zone)
        return None if slot and self.until and slot > self.until + ROUNDING else slot

    async def _endless(self, moment: float, zone: ZoneInfo) -> float | None:
        if self.cron:
            cron = await load("agent.jobs.cron")
            return min(_first_later(cron.walls(line, wall(moment, zone)), moment, zone) for line in self.cron)
        if self.days:
            start = datetime.fromisoformat(self.start)
            passed = max((wall(moment, zone) - start).days // self.days, 0)
            return _first_later((start + timedelta(self.days * n) for n in count(passed)), moment, zone)
        if self.at is None or self.at > moment:
            return self.at
        if self.seconds:
            slot = self.at + ((moment - self.at) // self.seconds + 1) * self.seconds
            return slot if slot > moment else slot + self.seconds  # rounding can land on `moment` itself
        return None

    async def catch_up(self, due: float, now: float, zone: ZoneInfo) -> tuple[float, float | None]:
        """The slot to run, which is the latest of those that were missed, and the one after it."""
        slot, following, span = due, await self.after(due, zone), 60.0
        if following is not None and following <= now:
            while (following := await self.after(max(now - span, due), zone)) is None or following > now:
                span *= 2
        while following is not None and following <= now:
            slot, following = following, await self.after(following, zone)
        return slot, following


def _first_later(walls: Iterable[datetime], moment: float, zone: ZoneInfo) -> float:
    return next(slot for each in walls if (slot := instant(each, zone)) > moment)
