"""One long transaction on the home's database, whichever it is, beside any server that runs."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import psycopg
from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import OperationalError

from memory import cipher, migrations
from memory.discovery import submodules
from memory.faults import Fault
from memory.postgres import CONNECTING, WRITER_LOCK, unreachable
from memory.sqlite import SqliteFile
from server.config import Config
from server.settings import server_settings
from server.storage import DATABASE, encryption_keys

Transaction = Callable[..., AbstractContextManager[Connection]]  # takes `writes`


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
    except OperationalError as error:
        raise unreachable(error) from None
