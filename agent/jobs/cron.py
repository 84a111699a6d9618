"""The wrapper of croniter. It is given wall-clock times only, so that clock changes are handled in one place."""

from collections.abc import Iterator
from datetime import datetime

from croniter import CroniterError, croniter

from memory.faults import Fault


def walls(expression: str, after: datetime) -> Iterator[datetime]:
    try:
        times = croniter(expression, after, max_years_between_matches=9)
        while True:
            yield times.get_next(datetime)
    except (CroniterError, ValueError):
        raise Fault(
            f"No time matches the cron line {expression!r}; its fields are minute, hour, day, month and weekday, "
            'as in "0 9 * * 1-5".'
        ) from None
