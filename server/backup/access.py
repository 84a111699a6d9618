"""One long transaction on the home's database, whichever it is, beside any server that runs."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import psycopg
from sqlalchemy import Connection, NullPool, create_engine, exists, select
from sqlalchemy.exc import OperationalError

from memory import cipher, migrations
from memory.discovery import submodules
from memory.faults import Fault
from memory.postgres import CONNECTING, WRITER, WRITER_LOCK, unreachable
from memory.sqlite import SqliteFile
from memory.tables import metadata
from server.config import Config
from server.settings import server_settings
from server.storage import DATABASE, encryption_keys

Transaction = Callable[..., AbstractContextManager[Connection]]  # takes `writes`
# What `doctor`, or a start that nobody spoke to, leaves in a database.
BOOKKEEPING = ("usage", "reservations", "state", "codes", "embedder", "shared_files")
LINGER_SECONDS = 2  # a session outlives its process for a moment
_WRITERS = f"SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = '{WRITER}'"


def reach(config: Config) -> Transaction:
    submodules("memory.tables")
    submodules("agent.tables")
    key, path = encryption_keys(config).database_key, config.home / DATABASE
    if url := server_settings(config).database_url:
        return partial(_on_postgres, url)
    return (cipher.unlock(path, key) if key else SqliteFile(path)).transaction


def reach_existing(config: Config) -> Transaction:
    if server_settings(config).database_url or (config.home / DATABASE).exists():
        transaction = reach(config)
        with transaction(writes=False) as connection:
            if migrations.stored_revision(connection):
                return transaction
    raise Fault(f"The home {config.home} has no data yet; check FAMULUS_HOME and FAMULUS_DATABASE_URL.")


@contextmanager
def filling(config: Config) -> Iterator[Connection]:
    """Writes to a database with no tables. One that was opened but never used counts as that, and is cleared."""
    if server_settings(config).database_url:
        with reach(config)(writes=True) as connection:
            if _merely_opened(connection, config):
                _refuse_if_served(connection)
                migrations.drop_schema(connection)
            yield connection
        return
    if (path := config.home / DATABASE).exists():
        with reach(config)(writes=False) as connection:
            _merely_opened(connection, config)
        path.resolve().write_bytes(b"")  # and so it is encrypted from its first page, if there is a key by now
    try:
        with reach(config)(writes=True) as connection:
            yield connection
    except BaseException:
        path.unlink(missing_ok=True)
        raise


def _merely_opened(connection: Connection, config: Config) -> bool:
    """False for an empty database. One that has been used is refused."""
    if not (revision := migrations.stored_revision(connection)):
        return False
    telling = (table for table in metadata.sorted_tables if table.name not in BOOKKEEPING)
    if revision != migrations.REVISIONS[-1] or any(
        connection.scalar(select(exists().select_from(table))) for table in telling
    ):
        fix = "use a new FAMULUS_HOME" if connection.dialect.name == "sqlite" else "use a new, empty one"
        raise Fault(f"The database of {config.home} is already in use, and restore never overwrites; {fix}.")
    return True


def _refuse_if_served(connection: Connection) -> None:
    """The home's lock does not keep out other machines."""
    deadline = time.monotonic() + LINGER_SECONDS
    while connection.exec_driver_sql(_WRITERS).scalar():
        if time.monotonic() > deadline:
            raise Fault("Famulus is running on this database, and restore never overwrites; stop it on every machine.")
        time.sleep(0.05)
        connection.exec_driver_sql("SELECT pg_stat_clear_snapshot()")


@contextmanager
def _on_postgres(url: str, *, writes: bool) -> Iterator[Connection]:
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(url, **CONNECTING),
        poolclass=NullPool,
        hide_parameters=True,
        isolation_level="READ COMMITTED" if writes else "REPEATABLE READ",
    )
    try:
        with engine.begin() as connection:
            if writes:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({WRITER_LOCK})")
            yield connection
    except (OperationalError, psycopg.OperationalError) as error:
        raise unreachable(error) from None
