"""Daily limits that outlive restarts."""

import asyncio
import time
from collections.abc import Mapping

from agent.mail import digest
from agent.state import State

KEY = "email:allowance"
DAY = 24 * 3600


class Allowance:
    def __init__(self, state: State) -> None:
        self._state = state
        self._lock = asyncio.Lock()

    async def take(self, use: str, limits: Mapping[str, int]) -> bool:
        """Counts a use against every limit, or against none. The same use again, as after a crash, counts once."""
        async with self._lock:
            today, stored = int(time.time() // DAY), await self._state.get(KEY, {})
            counts: dict[str, list[str]] = stored["uses"] if stored.get("day") == today else {}
            for name, limit in limits.items():
                counts[digest(name)] = uses = [*{*counts.get(digest(name), ()), digest(use)}]
                if len(uses) > limit:
                    return False
            await self._state.set(KEY, {"day": today, "uses": counts})
            return True
