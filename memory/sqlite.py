"""The database as a file in the home."""

import sqlite3
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

import aiosqlite
import orjson
from sqlalchemy import Connection, StaticPool, create_engine
from sqlalchemy.exc import DBAPIError

from memory import migrations
from memory.database import Database, Work
from memory.faults import StorageFault
from memory.recall.passages import index_queued

T = TypeVar("T")
READERS = 3
PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "temp_store=MEMORY")
STORAGE_FAULTS = {
    sqlite3.SQLITE_FULL: "the disk is full; free some space",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; check it and free some space",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check its permissions and the disk's free space",
    sqlite3.SQLITE_READONLY: "it is read-only; check its permissions",
    sqlite3.SQLITE_BUSY: "another program holds it locked; close that program",
    sqlite3.SQLITE_CORRUPT: "it is damaged; restore a backup",
    sqlite3.SQLITE_NOTADB: "it is not a database; restore a backup",
}


class SqliteLane(aiosqlite.Connection):
    """Runs a whole transaction in one hop to aiosqlite's thread, which is ten times faster than a hop a statement."""

    def __init__(self, path: Path, begin: str) -> None:
        super().__init__(partial(_connect, path), iter_chunk_size=64)
        self._path = path
        self._begin = begin
        self._sqlalchemy: Connection | None = None

    async def transact(self, work: Work[T]) -> T:
        return await self._in_thread(partial(self._transact, work))

    async def scrub(self) -> None:
        """`secure_delete` has zeroed the rows, but the text index keeps words until it is merged, as does the WAL."""
        await self.transact(
            lambda connection: connection.exec_driver_sql("INSERT INTO words (words) VALUES ('optimize')").close()
        )
        await self._in_thread(lambda: self._conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall())

    async def _in_thread(self, function: Callable[[], T]) -> T:
        try:
            return cast(T, await self._execute(function))  # type: ignore[no-untyped-call]
        except (DBAPIError, sqlite3.Error) as error:
            code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
            if code in STORAGE_FAULTS:
                raise StorageFault(f"Cannot use the database {self._path}: {STORAGE_FAULTS[code]}.") from error
            raise

    def _transact(self, work: Work[T]) -> T:
        connection = self._sqlalchemy = self._sqlalchemy or self._prepare()
        with connection.begin():
            self._conn.execute(self._begin)
            changes = self._conn.total_changes
            result = work(connection)
            if self._conn.total_changes != changes:
                index_queued(connection)
            return result

    def _prepare(self) -> Connection:
        for pragma in PRAGMAS:
            self._conn.execute(f"PRAGMA {pragma}")
        engine = create_engine(
            "sqlite://",
            creator=lambda: self._conn,
            poolclass=StaticPool,
            pool_reset_on_return=None,
            hide_parameters=True,  # an error must not copy a conversation into the log file
            json_serializer=lambda value: orjson.dumps(value).decode(),
            # SQLite gives a JSON column numeric affinity, so a bare number comes back as one and not as text.
            json_deserializer=lambda stored: orjson.loads(stored) if isinstance(stored, str) else stored,
        )
        return engine.connect()


def _connect(path: Path) -> sqlite3.Connection:
    try:
        if not path.exists():
            path.touch(mode=0o600)
        return sqlite3.connect(path, timeout=10, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise StorageFault(f"Cannot open the database {path} ({error}); check the disk and the permissions.") from None


async def open_sqlite(path: Path) -> Database:
    writer, *readers = [SqliteLane(path, begin) for begin in ("BEGIN IMMEDIATE", *["BEGIN"] * READERS)]
    database = Database(writer, readers)
    try:
        for lane in (writer, *readers):
            await lane
        await database.write(migrations.bring_up_to_date)
    except BaseException:
        await database.close()
        raise
    return database
