"""Writes a small database in today's format: `python -m tests.schemas.write`. Never run it for a released format."""

import asyncio
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from memory.migrations import REVISIONS
from server.storage import DATABASE
from tests.kit.app import InProcess
from tests.kit.lived import live_in
from tests.kit.model import Model


async def write(target):
    with tempfile.TemporaryDirectory() as folder:
        async with Model() as model:
            app = InProcess(Path(folder), model)
            async with app.http:
                await live_in(await app.start(), model)
                await app.stop()
        with closing(sqlite3.connect(app.home / DATABASE)) as database:
            database.executescript("PRAGMA journal_mode=DELETE; PRAGMA page_size=512; VACUUM")
        target.write_bytes((app.home / DATABASE).read_bytes())


if __name__ == "__main__":
    asyncio.run(write(Path(__file__).with_name(f"{REVISIONS[-1]}.db")))
