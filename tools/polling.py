"""Waiting for work that an outside service does in the background."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from agent.api import ApiFault

FIRST_WAIT, LONGEST_WAIT = 0.1, 5
FAILURES_IN_A_ROW = 7  # about six seconds
PASSING = (404, 429)  # work that has just begun may not be found yet


async def poll(look: Callable[[], Awaitable[Any]], finished: Callable[[Any], object]) -> Any:
    """Looks until it is finished; the tool's time limit ends it. The work is paid for, so it outlasts a hiccup."""
    wait, failures = FIRST_WAIT, 0
    while True:
        try:
            if finished(found := await look()):
                return found
            failures = 0
        except ApiFault as fault:
            failures, fault.refused = failures + 1, False  # the work itself was taken on
            if failures >= FAILURES_IN_A_ROW or (400 <= fault.status < 500 and fault.status not in PASSING):
                raise
        await asyncio.sleep(wait)
        wait = min(wait * 2, LONGEST_WAIT)
