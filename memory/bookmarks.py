"""A reader of the log moves its bookmark in the transaction that stores its work, so it can always resume."""

from sqlalchemy import Connection, func, select

from memory.tables.graph import bookmarks
from memory.tables.log import events


def position(connection: Connection, name: str) -> int:
    return connection.scalar(select(bookmarks.c.position).where(bookmarks.c.name == name)) or 0


def move(connection: Connection, name: str, to: int) -> None:
    if not connection.execute(bookmarks.update().where(bookmarks.c.name == name).values(position=to)).rowcount:
        connection.execute(bookmarks.insert().values(name=name, position=to))


def newest_event(connection: Connection) -> int:
    return connection.scalar(select(func.max(events.c.id))) or 0
