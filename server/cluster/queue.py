"""Procrastinate, tuned for turns: quick to start the next one, and quick to notice a dead worker."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import procrastinate
import psycopg
from procrastinate.exceptions import ConnectorException
from procrastinate.schema import SchemaManager
from procrastinate.worker import Worker
from sqlalchemy import Connection

from memory.postgres import CONNECTING

# The queue holds nothing that the log does not, so a new version starts on empty tables and needs no migration.
SCHEMA = "queue_" + procrastinate.__version__.replace(".", "_")
HEARTBEAT_SECONDS, STALLED_SECONDS = 1.5, 7
CONCURRENCY = 200


def install(connection: Connection) -> None:
    if not connection.exec_driver_sql(f"SELECT to_regnamespace('{SCHEMA}')").scalar():
        path = connection.exec_driver_sql("SHOW search_path").scalar()
        script = f"CREATE SCHEMA {SCHEMA}; SET LOCAL search_path = {SCHEMA}; {SchemaManager.get_schema()}"
        connection.exec_driver_sql(f"{script}; SET LOCAL search_path = {path}".replace("%", "%%"))


class Connector(procrastinate.PsycopgConnector):
    """Notes a broken connection: a job may then be marked as running when it is not, so the worker starts afresh."""

    def __init__(self, url: str) -> None:
        options = f"-c search_path={SCHEMA} -c synchronous_commit=off"  # the sweep queues a lost job again
        super().__init__(
            conninfo=url,
            kwargs={"options": options, **CONNECTING},
            # Else a process that is paused between a statement and its commit would hold a job's row, and its thread.
            configure=lambda connection: connection.set_autocommit(True),
            min_size=1,
            max_size=4,
            timeout=5,
        )
        self.broken = asyncio.Event()

    async def listen_notify(self, *arguments: Any, **options: Any) -> None:
        """The stock one gives up if it cannot connect again at once, and leaves each turn to wait for a poll."""
        while True:
            with suppress(ConnectorException):
                await super().listen_notify(*arguments, **options)
            await asyncio.sleep(1)

    async def _loop_notify(self, *arguments: Any, **options: Any) -> None:
        """A crash can undo the end of a job, and may show only here: the pool replaces connections in silence."""
        await super()._loop_notify(*arguments, **options)
        self.broken.set()

    @asynccontextmanager
    async def _get_cursor(self, *arguments: Any, **options: Any) -> AsyncIterator[Any]:
        try:
            async with super()._get_cursor(*arguments, **options) as cursor:
                yield cursor
        except psycopg.OperationalError:
            self.broken.set()
            raise


class EagerWorker(Worker):
    """The stock worker waits for its next poll after a lock is freed, or if a job is queued while it looks."""

    def __init__(self, app: procrastinate.App, wanted: Callable[[], list[str] | None]) -> None:
        """`wanted` names the queues to take from now, or None for all."""
        super().__init__(
            app,
            concurrency=CONCURRENCY,
            fetch_job_polling_interval=1,
            abort_job_polling_interval=3600,
            shutdown_graceful_timeout=0,
            delete_jobs="always",
            install_signal_handlers=False,
            update_heartbeat_interval=HEARTBEAT_SECONDS,
            stalled_worker_timeout=3600,
        )
        self._wanted, self._again = wanted, False

    def look_again(self) -> None:
        self._again = True
        self._new_job_event.set()

    async def _persist_job_status(self, *arguments: Any, **options: Any) -> None:
        with suppress(ConnectorException):  # the sweep has ended the job, or will
            await super()._persist_job_status(*arguments, **options)
        self.look_again()

    async def _handle_notification(self, *, channel: str, notification: Any) -> None:
        self.look_again()

    async def _fetch_and_process_jobs(self) -> None:
        self._again = True
        while self._again:
            self.queues, self._again = self._wanted(), False
            await super()._fetch_and_process_jobs()  # type: ignore[no-untyped-call]
