"""What a person keeps on purpose: notes to tick off, and facts to remember."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from memory.database import Database
from memory.events import Event
from memory.log import Log, fetch, find
from memory.tables.log import events
from memory.tables.notes import notes, remembered

_KEPT = select(events).where(events.c.id.in_(select(remembered.c.event)))  # as a join, SQLite scans the whole log


@dataclass(frozen=True)
class Note:
    number: int
    done: bool
    event: Event


class Notes:
    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log

    async def add(self, event: Event) -> int:
        def store(connection: Connection) -> int:
            if not (stored := find(connection, event.key)):
                stored = self._log.add(connection, event)
                connection.execute(notes.insert().values(event=stored.id, done=False))
            return int(connection.execute(select(notes.c.id).where(notes.c.event == stored.id)).scalar_one())

        return await self._database.write(store)

    async def list(self, audience: str, *, done: bool = False) -> list[Note]:
        query = select(notes.c.id, events).join(events).where(events.c.audience == audience, notes.c.done == done)
        return [
            Note(number, done, Event(*row)) for number, *row in await self._database.rows(query.order_by(notes.c.id))
        ]

    async def complete(self, number: int, audience: str) -> bool:
        theirs = select(events.c.id).where(events.c.id == notes.c.event, events.c.audience == audience).exists()
        return bool(await self._database.execute(notes.update().where(notes.c.id == number, theirs).values(done=True)))


class Facts:
    """A fact may have a name in `data`. A newer fact of that name takes its place in the list; the log keeps both."""

    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log

    async def add(self, event: Event) -> bool:
        """Returns whether it took another's place."""

        def store(connection: Connection) -> bool:
            replaced = False
            if find(connection, event.key):
                return replaced
            if name := event.data.get("name"):
                same = _KEPT.where(events.c.data["name"].as_string() == name)
                for older in fetch(connection, same.where(events.c.audience == event.audience)):
                    if older.untrusted or not event.untrusted:  # untrusted text never displaces a clean fact
                        connection.execute(remembered.delete().where(remembered.c.event == older.id))
                        replaced = True
            connection.execute(remembered.insert().values(event=self._log.add(connection, event).id))
            return replaced

        return await self._database.write(store)

    async def list(self, audience: str) -> list[Event]:
        return await self._log.select(_KEPT.where(events.c.audience == audience).order_by(events.c.id))
