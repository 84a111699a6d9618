"""Between wall clocks and instants, across clock changes."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo


def wall(moment: float, zone: ZoneInfo) -> datetime:
    return datetime.fromtimestamp(moment, zone).replace(tzinfo=None, fold=0)


def instant(local: datetime, zone: ZoneInfo) -> float:
    """A time that happens twice is its first occurrence; one that never happens, the first after the gap."""
    while wall(moment := local.replace(tzinfo=zone, fold=0).timestamp(), zone) != local:
        local = local.replace(second=0, microsecond=0) + timedelta(minutes=1)
    return moment


def spell(moment: float, zone: ZoneInfo) -> str:
    local = datetime.fromtimestamp(moment, zone)
    return f"{local:%A} {local.day} {local:%B %Y, %H:%M %Z}"
