"""Keeps the vectors up to date with the log and with the setting that names their model."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from memory.database import Database
from memory.faults import Fault
from memory.recall.vectors import Embed, Vectors

logger = logging.getLogger(__name__)
OpenEmbedder = Callable[[str], Awaitable[Embed]]
GATHER_SECONDS = 0.25  # commits that come within this are embedded together
RETRY_SECONDS = 300


class Indexer:
    def __init__(self, database: Database, model: str, open_embedder: OpenEmbedder) -> None:
        self.model = model  # "": none
        self.trouble = ""  # why vectors are not being made
        self._database, self._open_embedder = database, open_embedder
        self._vectors: Vectors | None = None
        self._working = asyncio.Lock()
        self._changed = asyncio.Event()

    @property
    def vectors(self) -> Vectors | None:
        """None until the model and its vectors are loaded."""
        return self._vectors if self._vectors and self._vectors.model == self.model else None

    def use(self, model: str) -> None:
        if model != self.model:
            self.model, self.trouble, self._vectors = model, "", None
            self._changed.set()
            self._database.committed.set()

    async def run(self) -> None:
        while True:
            self._changed.clear()
            self._database.committed.clear()
            if self.model and await self.catch_up():
                await self._database.committed.wait()
                await asyncio.sleep(GATHER_SECONDS)
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), RETRY_SECONDS if self.model else None)

    async def catch_up(self) -> bool:
        """Returns whether it could. If not, words still find everything."""
        try:
            while await self._step():
                pass
        except Fault as fault:
            if self.trouble != str(fault):
                logger.warning("Memory is searched by words alone for now: %s", fault)
            self.trouble = str(fault)
            return False
        self.trouble = ""
        return True

    async def _step(self) -> bool:
        async with self._working:
            if not (model := self.model):
                return False
            if vectors := self.vectors:
                return await vectors.step()
            self._vectors = await Vectors.open(self._database, model, await self._open_embedder(model))
            return True
