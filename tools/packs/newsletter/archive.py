"""What the newsletter remembers, all of it pruned: its last issues, what they carried, and how each cycle went."""

import time
from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

from agent.state import State
from tools.packs.newsletter.issue import DAY, Issue, Story

ISSUE, PUBLISHED, CYCLES = "newsletter:issue:", "newsletter:published", "newsletter:cycles"
KEPT_ISSUES, KEPT_MARKS, KEPT_CYCLES = 100, 5000, 300
MARK_SECONDS = 14 * DAY  # after the sources last carried it


class Archive:
    def __init__(self, state: State) -> None:
        self._state = state

    async def issues(self) -> list[Issue]:
        """The oldest first."""
        return sorted(map(_issue, (await self._state.under(ISSUE)).values()), key=lambda issue: issue.number)

    async def issue(self, number: int) -> Issue | None:
        stored = await self._state.get(f"{ISSUE}{number}")
        return _issue(stored) if stored else None

    async def keep(self, issue: Issue) -> None:
        await self._state.set(f"{ISSUE}{issue.number}", asdict(issue))
        await self._state.set(f"{ISSUE}{issue.number - KEPT_ISSUES}", None)

    async def published(self) -> list[list[list[str]]]:
        """Each story's links and words."""
        return [mark for _, *mark in await self._state.get(PUBLISHED, [])]

    async def remember(self, issue: Issue) -> None:
        rows = [row for row in await self._state.get(PUBLISHED, []) if row[1:] not in issue.marks]
        await self._state.set(PUBLISHED, [*rows, *([issue.time, *mark] for mark in issue.marks)][-KEPT_MARKS:])

    async def prune(self, lingering: Collection[int]) -> None:
        """`lingering` are places in `published`, which stay however old they are."""
        now, rows = time.time(), await self._state.get(PUBLISHED, [])
        touched = ([now if place in lingering else seen, *mark] for place, (seen, *mark) in enumerate(rows))
        await self._state.set(PUBLISHED, [row for row in touched if row[0] > now - MARK_SECONDS])

    async def cycles(self) -> list[dict[str, Any]]:
        return list(await self._state.get(CYCLES, []))

    async def count(self, **cycle: Any) -> None:
        await self._state.set(CYCLES, [*await self.cycles(), cycle][-KEPT_CYCLES:])


def _issue(stored: dict[str, Any]) -> Issue:
    return replace(Issue(**stored), stories=[Story(**story) for story in stored["stories"]])
