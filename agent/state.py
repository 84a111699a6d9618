"""Small durable values, such as a poller's place or an ETag. Packs and channels keep their state here."""

from typing import Any

from sqlalchemy import Connection, select

from agent.tables.state import state
from memory.database import Database


class State:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, key: str, default: Any = None) -> Any:
        value = await self._database.value(select(state.c.value).where(state.c.key == key))
        return default if value is None else value

    async def under(self, prefix: str) -> dict[str, Any]:
        rows = await self._database.rows(select(state).where(state.c.key.startswith(prefix, autoescape=True)))
        return {key.removeprefix(prefix): value for key, value in rows}

    async def set(self, key: str, value: Any) -> None:
        """`None` deletes the key."""

        def store(connection: Connection) -> None:
            connection.execute(state.delete().where(state.c.key == key))
            if value is not None:
                connection.execute(state.insert().values(key=key, value=value))

        await self._database.write(store)
