"""The database on a PostgreSQL server that several machines share."""

import asyncio
import secrets
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

import orjson
import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, Engine, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from memory import migrations
from memory.database import Database, Work
from memory.faults import StorageFault
from memory.recall.passages import index_queued
from memory.tables import metadata

T = TypeVar("T")
READERS = 4
PATIENCE = 20  # seconds; a restart of the server within this time is only a pause
WRITER_LOCK = 0x46414D55
WRITER = "famulus writer"  # its sessions' application_name
STALLED_SECONDS = 7
# A process that is paused, or cut off, must not keep the others waiting for the writer's lock, so they end its session.
# The server's own idle_in_transaction_session_timeout would not do: it is off while a batch of statements arrives.
_EVICT = f"""SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND objid = {WRITER_LOCK} AND granted AND datname = current_database()
    AND application_name = '{WRITER}' AND wait_event_type = 'Client'
    AND state_change < clock_timestamp() - make_interval(secs => %s)"""
_TAKE_TURN = f"SELECT pg_advisory_xact_lock({WRITER_LOCK})"
# A transaction's id would not do as the mark, since a server that has crashed may give it out again.
_TAKE_TURN_AND_MARK = f"""INSERT INTO latest_writes SELECT %s, %s FROM pg_advisory_xact_lock({WRITER_LOCK})
    ON CONFLICT (writer) DO UPDATE SET mark = excluded.mark"""
MARK_DAYS = 30
REWRITTEN_BYTES = 50_000_000  # a rewrite stops every machine's use of the table, so only a small one gets it
SCRUB_TRIES = 120
_SIZES = "SELECT name, pg_total_relation_size(to_regclass(name)) FROM unnest(%s::text[]) name"
_OLDER_READERS = """SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
    AND backend_type = 'client backend' AND backend_xmin IS NOT NULL AND xact_start < %s"""
CONNECTING: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "tcp_user_timeout": 10_000,
}


def unreachable(error: BaseException) -> StorageFault:
    cause = str(getattr(error, "orig", error)).strip().partition("\n")[0].rpartition("failed: ")[2].rstrip(".")
    return StorageFault(f"Cannot use PostgreSQL ({cause}); check that it runs, and FAMULUS_DATABASE_URL.")


class PostgresLane:
    """Writers on all machines take turns, as they do on SQLite, so ids follow the order of commits."""

    def __init__(self, engine: Engine, *, writes: bool) -> None:
        self._engine = engine
        self._writes = writes
        self._name = secrets.token_hex(8)
        self._thread = ThreadPoolExecutor(1)
        self._connection: Connection | None = None
        self.patience: float = 0

    async def transact(self, work: Work[T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._persist, work)

    async def scrub(self) -> None:
        """Clears the tables and their statistics of dead rows. The server's own WAL and backups are out of reach."""
        since = await self.transact(lambda connection: connection.exec_driver_sql("SELECT now()").scalar_one())
        left = [*metadata.tables]
        for _ in range(SCRUB_TRIES):
            if not (left := await asyncio.to_thread(self._vacuum, left, since)):
                return
            await asyncio.sleep(0.5)
        raise StorageFault(
            "It is erased, but a backup or another program is reading the database, so traces stay on disk; "
            "run VACUUM (FULL, ANALYZE) in PostgreSQL once that has ended."
        )

    async def close(self) -> None:
        self.patience = 0
        await asyncio.get_running_loop().run_in_executor(self._thread, self._disconnect)
        self._thread.shutdown()

    def _vacuum(self, tables: list[str], since: datetime) -> list[str]:
        """Returns the tables that must wait for a reader. Queueing behind one would hold up everybody else."""
        busy = []
        with self._engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if connection.exec_driver_sql(_OLDER_READERS, (since,)).scalar():  # the rows would be kept for them
                return tables
            for name, size in connection.exec_driver_sql(_SIZES, (tables,)).all():
                quoted = connection.dialect.identifier_preparer.quote(name)
                try:
                    connection.exec_driver_sql(f"VACUUM (ANALYZE, FULL {size < REWRITTEN_BYTES}) {quoted}")
                except DBAPIError as error:
                    if not isinstance(error.orig, psycopg.errors.LockNotAvailable):
                        raise unreachable(error) from None
                    busy.append(name)
        return busy

    def _persist(self, work: Work[T]) -> T:
        begun = time.monotonic()
        doubtful: tuple[int, T] | None = None  # a commit whose answer was lost: its mark, and its result
        kept_waiting = False
        while True:
            try:
                connection = self._connection = self._connection or self._connect()
                if kept_waiting:
                    with connection.begin():
                        connection.exec_driver_sql(_EVICT, (STALLED_SECONDS,))
                if doubtful and self._committed(connection, doubtful[0]):
                    return doubtful[1]
                doubtful = None
                with connection.begin():
                    mark = self._take_turn(connection)
                    result = work(connection)
                    if self._writes:
                        index_queued(connection)
                    doubtful = (mark, result) if mark else None
                return result
            except DBAPIError as error:
                if kept_waiting := isinstance(error.orig, psycopg.errors.LockNotAvailable):
                    continue
                if self._connection and not error.connection_invalidated:
                    if isinstance(error.orig, psycopg.errors.DiskFull):
                        raise StorageFault("PostgreSQL's disk is full; free some space.") from error
                    raise
                self._disconnect()
                if time.monotonic() - begun >= self.patience and not (doubtful and self.patience):
                    raise unreachable(error) from None
                time.sleep(0.2)

    def _take_turn(self, connection: Connection) -> int | None:
        if self._writes and self.patience:
            connection.exec_driver_sql(_TAKE_TURN_AND_MARK, (self._name, mark := time.time_ns()))
            return mark
        if self._writes:  # there may be no tables yet, and nothing is tried again
            connection.exec_driver_sql(_TAKE_TURN)
        return None

    def _committed(self, connection: Connection, mark: int) -> bool:
        with connection.begin():
            connection.exec_driver_sql(_TAKE_TURN)  # so that it has ended, either way
            stored = connection.exec_driver_sql("SELECT mark FROM latest_writes WHERE writer = %s", (self._name,))
            return bool(stored.scalar() == mark)

    def _connect(self) -> Connection:
        level = "READ COMMITTED" if self._writes else "REPEATABLE READ"
        return self._engine.connect().execution_options(isolation_level=level)

    def _disconnect(self) -> None:
        if connection := self._connection:
            self._connection = None
            with suppress(DBAPIError):
                connection.close()


def _set_up(connection: Connection) -> None:
    migrations.bring_up_to_date(connection)
    long_ago = time.time_ns() - MARK_DAYS * 86_400 * 10**9
    connection.exec_driver_sql("DELETE FROM latest_writes WHERE mark < %s", (long_ago,))


async def open_postgres(url: str) -> Database:
    def lane(*, writes: bool) -> PostgresLane:
        def connect() -> psycopg.Connection[Any]:
            if not writes:
                return psycopg.connect(url, **CONNECTING)
            options = f"{conninfo_to_dict(url).get('options', '')} -c lock_timeout=1s"
            return psycopg.connect(url, application_name=WRITER, options=options, **CONNECTING)

        engine = create_engine(
            "postgresql+psycopg://",
            creator=connect,
            poolclass=NullPool,
            hide_parameters=True,
            json_serializer=lambda value: orjson.dumps(value).decode(),
            json_deserializer=orjson.loads,
        )
        return PostgresLane(engine, writes=writes)

    writer, readers = lane(writes=True), [lane(writes=False) for _ in range(READERS)]
    database = Database(writer, readers)
    try:
        await database.write(_set_up)
    except BaseException as error:
        await database.close()
        if isinstance(error, DBAPIError) and isinstance(error.orig, psycopg.errors.RaiseException):
            raise StorageFault(f"Cannot set up PostgreSQL: {error.orig.diag.message_primary}.") from None
        raise
    for each in (writer, *readers):
        each.patience = PATIENCE
    return database
