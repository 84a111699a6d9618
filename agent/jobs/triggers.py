"""When a job runs: now, at a time, at an interval, or by the calendar."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from agent.clock import instant, wall
from memory.discovery import load


@dataclass(frozen=True, slots=True)
class Trigger:
    at: float | None = None  # its only slot, or the first of an interval; with nothing set, it runs at once
    seconds: float = 0  # an interval of elapsed time
    days: int = 0  # an interval that keeps its time of day, which is `minute` minutes after midnight
    minute: int = 0
    cron: Sequence[str] = ()
    zone: str = ""  # unset: the owner's
    assumed: str = ""  # what the words left open, for the receipt

    @property
    def recurring(self) -> bool:
        return bool(self.seconds or self.days or self.cron)

    @property
    def immediate(self) -> bool:
        return self.at is None and not self.cron

    async def first(self, now: float, zone: ZoneInfo) -> float:
        return await self.after(now, zone) or self.at or now

    async def after(self, moment: float, zone: ZoneInfo) -> float | None:
        """The first slot that is later than `moment`."""
        zone = ZoneInfo(self.zone) if self.zone else zone
        if self.cron:
            cron = await load("agent.jobs.cron")
            return min(_first_later(cron.walls(line, wall(moment, zone)), moment, zone) for line in self.cron)
        if self.at is None or self.at > moment:
            return self.at
        if self.seconds:
            slot = self.at + ((moment - self.at) // self.seconds + 1) * self.seconds
            return slot if slot > moment else slot + self.seconds  # rounding can land on `moment` itself
        if self.days:
            start = datetime.combine(wall(self.at, zone), time()) + timedelta(minutes=self.minute)
            passed = (wall(moment, zone) - start).days // self.days
            return _first_later((start + timedelta(self.days * n) for n in count(passed)), moment, zone)
        return None

    async def catch_up(self, due: float, now: float, zone: ZoneInfo) -> tuple[float, float | None]:
        """The slot to run, which is the latest of those that were missed, and the one after it."""
        slot, following, span = due, await self.after(due, zone), 60.0
        if following is not None and following <= now:
            while (following := await self.after(max(now - span, due), zone)) is not None and following > now:
                span *= 2
        while following is not None and following <= now:
            slot, following = following, await self.after(following, zone)
        return slot, following


def _first_later(walls: Iterable[datetime], moment: float, zone: ZoneInfo) -> float:
    return next(slot for each in walls if (slot := instant(each, zone)) > moment)
