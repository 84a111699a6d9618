"""A thread is one conversation with one identity. People of different standing never share one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, bindparam, select

from agent.policy import Who
from agent.tables.threads import pending, threads
from memory.database import Database
from memory.events import OWNER, Event

LOCAL = "local"  # HTTP, the terminal and Python, whose callers read the answer themselves
BACKGROUND = "background"  # a job's own thread, which nobody is reading
RESERVED = "@"  # starts the id of every thread that is not local

_BY_ID = select(threads).where(threads.c.id == bindparam("id"))
_INSERT = threads.insert()


@dataclass(frozen=True, slots=True)
class Thread:
    id: str
    channel: str = LOCAL
    address: str = ""  # where that channel sends to
    who: Who = Who.OWNER
    audience: str = OWNER  # whose memory it reads and adds to
    options: Mapping[str, Any] = field(default_factory=dict)  # its model, agent, skill, budget and so on
    epoch: int = 0
    recoveries: int = 0
    window_start: int = 0

    @property
    def private(self) -> bool:
        """Whether the owner's memory may be in its prompt."""
        return self.audience == OWNER

    def event(self, kind: str, text: str, *, untrusted: bool = False, **fields: Any) -> Event:
        return Event(self.id, kind, text, self.audience, untrusted, **{"source": self.channel, **fields})


def load(connection: Connection, thread_id: str) -> Thread | None:
    if not (row := connection.execute(_BY_ID, {"id": thread_id}).first()):
        return None
    return Thread(row.id, row.channel, row.address, Who(row.who), *row[4:])


def ensure(connection: Connection, thread: Thread) -> Thread:
    """The stored thread, made from `thread` if it is new."""
    if stored := load(connection, thread.id):
        if (stored.who, stored.audience) != (thread.who, thread.audience):
            raise ValueError(f"thread {thread.id} belongs to another identity")
        return stored
    names = ("id", "channel", "address", "who", "audience", "options")
    connection.execute(_INSERT, {name: getattr(thread, name) for name in names})
    return thread


def change(connection: Connection, thread_id: str, **values: Any) -> None:
    connection.execute(threads.update().where(threads.c.id == thread_id).values(values))


class Threads:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, thread_id: str) -> Thread | None:
        return await self._database.read(lambda connection: load(connection, thread_id))

    async def change(self, thread_id: str, **values: Any) -> None:
        await self._database.write(lambda connection: change(connection, thread_id, **values))

    async def set_options(self, thread: Thread, **options: Any) -> None:
        """`None` removes an option."""

        def store(connection: Connection) -> None:
            merged = {**ensure(connection, thread).options, **options}
            change(connection, thread.id, options={name: value for name, value in merged.items() if value is not None})

        await self._database.write(store)

    async def unanswered(self) -> list[tuple[str, bool]]:
        """Each thread with inputs waiting, and whether they are urgent."""
        rows = await self._database.rows(select(pending.c.thread, pending.c.urgent).distinct())
        return [(thread, urgent) for thread, urgent in rows]

    async def count_recovery(self, by: int = 1) -> None:
        waiting = threads.c.id.in_(select(pending.c.thread))
        statement = threads.update().where(waiting)
        await self._database.execute(statement.values(recoveries=threads.c.recoveries + by))
