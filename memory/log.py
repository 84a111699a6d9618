"""The append-only event log."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, select

from memory.database import Database
from memory.events import Event, File, visible_to
from memory.secrets import Secrets
from memory.tables.log import events, files

_COLUMNS = tuple(column.name for column in fields(Event) if column.name != "id")
_INSERT = events.insert()
_BY_KEY = select(events).where(events.c.key == bindparam("key"))


def fetch(connection: Connection, query: Executable, **parameters: Any) -> list[Event]:
    """Runs a `select(events)`."""
    return [Event(*row) for row in connection.execute(query, parameters).all()]


def find(connection: Connection, key: str | None) -> Event | None:
    return next(iter(fetch(connection, _BY_KEY, key=key)), None) if key else None


class Log:
    def __init__(self, database: Database, secrets: Secrets) -> None:
        self._database = database
        self._secrets = secrets

    def clean(self, value: Any) -> Any:
        """Text or JSON as it is stored: with no known secret, and with nothing that a database refuses."""
        if isinstance(value, str):
            return self._secrets.mask(value.encode(errors="replace").decode().replace("\0", ""))
        if isinstance(value, Mapping):
            return {self.clean(name): self.clean(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.clean(item) for item in value]
        return value

    def add(self, connection: Connection, event: Event, attached: Sequence[File] = ()) -> Event:
        """Appends within the caller's transaction. The caller has made sure that the key is new."""
        clean = self.clean
        event = replace(event, text=clean(event.text), speaker=clean(event.speaker), data=clean(event.data))
        inserted = connection.execute(_INSERT, {name: getattr(event, name) for name in _COLUMNS}).inserted_primary_key
        assert inserted
        event.id = inserted[0]
        for file in attached:
            row = {"event": event.id, "name": clean(file.name), "media_type": file.media_type, "content": file.content}
            connection.execute(files.insert(), row)
        return event

    async def append(self, event: Event) -> Event:
        """Returns the stored event, which is an earlier one if the key has been used."""
        return await self._database.write(lambda connection: find(connection, event.key) or self.add(connection, event))

    async def select(self, query: Executable) -> list[Event]:
        return await self._database.read(lambda connection: fetch(connection, query))

    async def get(self, event_id: int, audience: str) -> Event | None:
        found = await self.select(
            select(events).where(events.c.id == event_id, visible_to(audience, events.c.audience))
        )
        return found[0] if found else None

    async def files(self, event_id: int) -> list[File]:
        query = select(files.c.name, files.c.media_type, files.c.content).where(files.c.event == event_id)
        return [File(*row) for row in await self._database.rows(query.order_by(files.c.id))]
