"""The database as a file in the home."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from types import ModuleType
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
BUSY_SECONDS, SCRUB_TRIES = 10, 120
PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON", "temp_store=MEMORY")
STORAGE_FAULTS = {
    sqlite3.SQLITE_FULL: "the disk is full; free some space",
    sqlite3.SQLITE_IOERR: "the disk failed or is full; check it and free some space",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check its permissions and the disk's free space",
    sqlite3.SQLITE_READONLY: "it is read-only; check its permissions",
    sqlite3.SQLITE_BUSY: "another program holds it locked; close that program",
    sqlite3.SQLITE_CORRUPT: "it is damaged; restore a backup",
    sqlite3.SQLITE_NOTADB: "it is encrypted or damaged; set DB_ENCRYPTION_KEY to the key that it was given, "
    "or restore a backup",
}


@dataclass(frozen=True)
class SqliteFile:
    """The file, and what opens it: SQLite, or SQLCipher with a key."""

    path: Path
    driver: ModuleType = sqlite3
    unlocking: str = field(default="", repr=False)  # the statements that a new connection runs first

    def connect(self) -> sqlite3.Connection:
        try:
            if not self.path.exists():
                self.path.touch(mode=0o600)
            raw: sqlite3.Connection = self.driver.connect(self.path, timeout=BUSY_SECONDS, isolation_level=None)
        except (OSError, self.driver.Error) as error:
            fault = f"Cannot open the database {self.path} ({error}); check the disk and the permissions."
            raise StorageFault(fault) from None
        raw.executescript(self.unlocking)
        return raw

    def prepare(self, raw: sqlite3.Connection) -> Connection:
        for pragma in PRAGMAS:
            raw.execute(f"PRAGMA {pragma}")
        engine = create_engine(
            "sqlite://",
            module=self.driver,
            creator=lambda: raw,
            poolclass=StaticPool,
            pool_reset_on_return=None,
            hide_parameters=True,  # an error must not copy a conversation into the log file
            json_serializer=lambda value: orjson.dumps(value).decode(),
            # SQLite gives a JSON column numeric affinity, so a bare number comes back as one and not as text.
            json_deserializer=lambda stored: orjson.loads(stored) if isinstance(stored, str) else stored,
        )
        return engine.connect()

    def explain(self, error: Exception) -> None:
        """Raises a StorageFault if the error is the file's or the disk's."""
        code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
        if code in STORAGE_FAULTS:
            raise StorageFault(f"Cannot use the database {self.path}: {STORAGE_FAULTS[code]}.") from error

    @contextmanager
    def transaction(self, *, writes: bool) -> Iterator[Connection]:
        """Blocks, and has foreign keys off. It is for work on the whole database, such as a migration."""
        try:
            with closing(self.connect()) as raw, self.prepare(raw) as connection, connection.begin():
                raw.execute("PRAGMA foreign_keys=OFF")
                raw.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
                yield connection
        except (DBAPIError, self.driver.Error) as error:
            self.explain(error)
            raise


class SqliteLane(aiosqlite.Connection):
    """Runs a whole transaction in one hop to aiosqlite's thread, which is ten times faster than a hop a statement."""

    def __init__(self, file: SqliteFile, begin: str) -> None:
        super().__init__(file.connect, iter_chunk_size=64)
        self._file = file
        self._begin = begin
        self._sqlalchemy: Connection | None = None

    async def transact(self, work: Work[T]) -> T:
        return await self._in_thread(partial(self._transact, work))

    async def scrub(self) -> None:
        """`secure_delete` has zeroed the rows, but the text index keeps words until it is merged, as does the WAL."""
        await self.transact(
            lambda connection: connection.exec_driver_sql("INSERT INTO words (words) VALUES ('optimize')").close()
        )
        for _ in range(SCRUB_TRIES):
            if await self._in_thread(self._empty_wal):
                return
            await asyncio.sleep(0.5)
        raise StorageFault(
            "It is erased, but a backup or another program is reading the database, so traces stay on disk; "
            "restart Famulus once that has ended."
        )

    def _empty_wal(self) -> bool:
        """A long reader, such as a backup, prevents this. Waiting for it here would hold up every write."""
        self._conn.execute("PRAGMA busy_timeout=500")
        try:
            return not self._conn.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]
        finally:
            self._conn.execute(f"PRAGMA busy_timeout={BUSY_SECONDS * 1000}")

    async def _in_thread(self, function: Callable[[], T]) -> T:
        try:
            return cast(T, await self._execute(function))  # type: ignore[no-untyped-call]
        except (DBAPIError, self._file.driver.Error) as error:
            self._file.explain(error)
            raise

    def _transact(self, work: Work[T]) -> T:
        connection = self._sqlalchemy = self._sqlalchemy or self._file.prepare(self._conn)
        with connection.begin():
            self._conn.execute(self._begin)
            changes = self._conn.total_changes
            result = work(connection)
            if self._conn.total_changes != changes:
                index_queued(connection)
            return result


async def open_sqlite(place: Path | SqliteFile) -> Database:
    file = SqliteFile(place) if isinstance(place, Path) else place
    writer, *readers = [SqliteLane(file, begin) for begin in ("BEGIN IMMEDIATE", *["BEGIN"] * READERS)]
    database = Database(writer, readers)
    try:
        for lane in (writer, *readers):
            await lane
        await database.write(migrations.bring_up_to_date)
    except BaseException:
        await database.close()
        raise
    return database
