"""Counts what is spent, and stops a call before it would break the daily cap."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, func, select

from agent.policy import Who
from agent.tables.usage import usage
from agent.threads import BACKGROUND, Thread
from memory.events import Kind
from memory.faults import Fault

if TYPE_CHECKING:
    from agent.assistant import Assistant

WARN_AT = 0.8
_INSERT = usage.insert()


class Spender(StrEnum):
    CHAT = "chat"
    BACKGROUND = "background"
    STRANGER = "stranger"


class OverBudget(Fault):
    pass


@dataclass(frozen=True, slots=True)
class Account:
    """Whom a cost is charged to."""

    source: str
    spender: Spender = Spender.BACKGROUND
    thread: str = ""
    budget: float | None = None  # for the whole thread

    @classmethod
    def of(cls, thread: Thread, budget: float | None = None, source: str = "") -> "Account":
        if thread.channel == BACKGROUND:
            return cls(source or thread.options.get("source", "job"), Spender.BACKGROUND, thread.id, budget)
        spender = Spender.STRANGER if thread.who is Who.STRANGER else Spender.CHAT
        return cls(source or spender, spender, thread.id, budget)


@dataclass(frozen=True, slots=True)
class Usage:
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: float = 0


class Ledger:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._day = 0.0
        self._spent: dict[str, float] = {}
        self._in_flight: dict[object, tuple[Spender, float]] = {}
        self._settled = asyncio.Event()

    def midnight(self) -> float:
        now = datetime.now(self._assistant.settings.owner.timezone)
        return now.replace(hour=0, minute=0, second=0, microsecond=0, fold=0).timestamp()

    async def spent_today(self) -> dict[str, float]:
        """By spender."""
        if self._day != (day := self.midnight()):
            spent = await self._assistant.database.read(lambda connection: spent_since(connection, day))
            if self._day != day:
                self._day, self._spent = day, spent
        return self._spent

    @asynccontextmanager
    async def reserve(self, account: Account, least: float, most: float) -> AsyncIterator[None]:
        """Holds room for a call. If only calls in flight are in its way, it waits to see what they cost."""
        if most > 0 and account.budget is not None:
            used = await self._assistant.database.value(
                select(func.sum(usage.c.cost)).where(usage.c.thread == account.thread)
            )
            if (used or 0) + least > account.budget:
                raise OverBudget(f"This task has reached its budget of ${account.budget:.2f}.")
        async with self._hold(account.spender, least, most) if most > 0 else nullcontext():
            yield

    @asynccontextmanager
    async def _hold(self, spender: Spender, least: float, most: float) -> AsyncIterator[None]:
        while True:
            spent = await self.spent_today()
            if refusal := self._refusal(spender, least, [*spent.items()]):
                raise OverBudget(refusal)
            if not self._refusal(spender, least, [*spent.items(), *self._in_flight.values()]):
                break
            self._settled.clear()
            await self._settled.wait()
        self._in_flight[ticket := object()] = (spender, most)
        try:
            yield
        finally:
            del self._in_flight[ticket]
            self._settled.set()

    def record(self, account: Account, model: str, role: str, used: Usage) -> None:
        """The row joins the caller's next commit, or makes its own."""
        row = {
            "time": time.time(),
            "model": model,
            "role": role,
            "source": account.source,
            "spender": account.spender,
            "thread": account.thread,
            "input_tokens": used.input_tokens,
            "cached_tokens": used.cached_tokens,
            "output_tokens": used.output_tokens,
            "cost": used.cost,
        }
        self._assistant.database.write_soon(lambda connection: connection.execute(_INSERT, row).close())
        before = sum(self._spent.values())
        self._spent[account.spender] = self._spent.get(account.spender, 0) + used.cost
        if before < WARN_AT * self._assistant.settings.spending.max_daily_cost <= before + used.cost:
            self._assistant.supervisor.spawn(self._warn(before + used.cost))

    async def report(self, since: float, *by: str) -> list[dict[str, Any]]:
        """Totals for each value of the named columns, dearest first."""
        groups = [usage.c[name] for name in by]
        sums = [
            func.sum(usage.c[name]).label(name) for name in ("input_tokens", "cached_tokens", "output_tokens", "cost")
        ]
        query = select(*groups, func.count().label("calls"), *sums).where(usage.c.time >= since).group_by(*groups)
        return [row._asdict() for row in await self._assistant.database.rows(query.order_by(sums[-1].desc()))]

    def _refusal(self, spender: Spender, cost: float, amounts: list[tuple[str, float]]) -> str:
        limits = self._assistant.settings.spending
        cap = limits.max_daily_cost
        total = cost + sum(amount for _, amount in amounts)
        strangers = cost + sum(amount for who, amount in amounts if who == Spender.STRANGER)
        if spender is Spender.STRANGER and (
            strangers > cap * limits.stranger_share or total > cap * limits.background_share
        ):
            return "I cannot answer any more messages today."
        if total > cap:
            return f"Today's spending cap of ${cap:.2f} is reached; it resets at midnight, or raise MAX_DAILY_COST."
        if spender is Spender.BACKGROUND and total > cap * limits.background_share:
            return f"Background work is paused until midnight, to keep the rest of today's ${cap:.2f} for chat."
        return ""

    async def _warn(self, spent: float) -> None:
        outbox, cap = self._assistant.outbox, self._assistant.settings.spending.max_daily_cost
        text = f"I have spent ${spent:.2f} of today's ${cap:.2f}. At the cap, model calls stop until midnight."
        await outbox.post(await outbox.owner_thread(), text, key=f"budget:{self._day}:{cap}", kind=Kind.RECEIPT)


def spent_since(connection: Connection, since: float) -> dict[str, float]:
    query = select(usage.c.spender, func.sum(usage.c.cost)).where(usage.c.time >= since).group_by(usage.c.spender)
    return {row[0]: row[1] for row in connection.execute(query)}
