"""One budget for all machines: calls in flight are rows."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sqlalchemy import Connection, select

from agent.ledger import Ledger, OverBudget, Spender, spent_since
from agent.tables.cluster import reservations

LONGEST_CALL = 300


class SharedLedger(Ledger):
    async def spent_today(self) -> dict[str, float]:
        self._day = 0
        return await super().spent_today()

    @asynccontextmanager
    async def _hold(self, spender: Spender, least: float, most: float) -> AsyncIterator[None]:
        database, ticket, day = self._assistant.database, secrets.token_hex(8), self.midnight()

        def take(connection: Connection) -> tuple[dict[str, float], bool]:
            spent = spent_since(connection, day)
            held = select(reservations.c.spender, reservations.c.cost).where(reservations.c.expires > time.time())
            in_flight = [(row[0], row[1]) for row in connection.execute(held)]
            if room := not self._refusal(spender, least, [*spent.items(), *in_flight]):
                row = {"id": ticket, "spender": spender, "cost": most, "expires": time.time() + LONGEST_CALL}
                connection.execute(reservations.insert(), row)
            return spent, room

        try:
            while True:
                self._spent, room = await database.write(take)
                self._day = day
                if room:
                    break
                if refusal := self._refusal(spender, least, [*self._spent.items()]):
                    raise OverBudget(refusal)
                await asyncio.sleep(0.25)
            yield
        finally:
            over = reservations.delete().where((reservations.c.id == ticket) | (reservations.c.expires < time.time()))
            database.write_soon(lambda connection: connection.execute(over).close())
