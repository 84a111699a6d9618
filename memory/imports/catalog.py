"""The list of imports: where each came from, and how its latest run went."""

import time
from dataclasses import dataclass

from sqlalchemy import Connection, select

from memory.database import Database
from memory.imports.items import SourceKind
from memory.tables.imports import imports

RUNNING, DONE, PARTIAL, CANCELLED, INTERRUPTED = "running", "done", "partial", "cancelled", "interrupted"
SILENT_SECONDS = 600  # a run that has not been heard from for this long died with its process


@dataclass(frozen=True, slots=True)
class Import:
    id: int
    kind: SourceKind
    path: str
    state: str
    updated: float
    counts: dict[str, int]


class Catalog:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def list(self) -> list[Import]:
        """Newest first."""
        rows = await self._database.rows(select(imports).order_by(imports.c.updated.desc()))
        silent = time.time() - SILENT_SECONDS
        return [
            Import(number, kind, path, INTERRUPTED if state == RUNNING and updated < silent else state, updated, counts)
            for number, kind, path, state, updated, counts in rows
        ]

    async def begin(self, kind: str, path: str) -> int:
        def store(connection: Connection) -> int:
            values = {"kind": kind, "state": RUNNING, "updated": time.time(), "counts": {}}
            if not connection.execute(imports.update().where(imports.c.path == path).values(values)).rowcount:
                connection.execute(imports.insert().values(path=path, **values))
            return int(connection.execute(select(imports.c.id).where(imports.c.path == path)).scalar_one())

        return await self._database.write(store)

    async def note(self, number: int, counts: dict[str, int], state: str = RUNNING) -> bool:
        """Returns whether to go on, as a run that was cancelled or forgotten must not."""
        running = imports.update().where(imports.c.id == number, imports.c.state != CANCELLED)
        return bool(await self._database.execute(running.values(counts=counts, state=state, updated=time.time())))

    async def cancel(self) -> int:
        """Stops every run at its next batch, on whichever machine it is."""
        return await self._database.execute(imports.update().where(imports.c.state == RUNNING).values(state=CANCELLED))

    async def drop(self, number: int) -> None:
        await self._database.execute(imports.delete().where(imports.c.id == number))
