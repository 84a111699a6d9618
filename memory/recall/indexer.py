"""Keeps the vectors up to date with the log and with the setting that names their model."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from memory.database import Database
from memory.faults import Fault
from memory.recall.vectors import Embed, Vectors

logger = logging.getLogger(__name__)
OpenEmbedder = Callable[[str, Callable[[], None]], Awaitable[Embed]]  # it calls back if it has to download
Lead = Callable[[str, Callable[[], Awaitable[None]]], Awaitable[None]]
GATHER_SECONDS = 1  # commits that come within this are embedded together
FIRST_RETRY, LAST_RETRY = 10, 300  # seconds


class Indexer:
    def __init__(self, database: Database, model: str, open_embedder: OpenEmbedder) -> None:
        self.model = model  # "": none
        self.trouble = ""  # why vectors are not being made
        self.lead: Lead | None = None  # with several machines, it lets one at a time embed
        self.settled = asyncio.Event()  # clear while the model is about to be ready
        self.settled.set()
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
            self.settled.set()
            self._changed.set()
            self._database.committed.set()

    async def run(self) -> None:
        retry = FIRST_RETRY
        while True:
            self._changed.clear()
            self._database.committed.clear()
            if await self.catch_up() and self.model:
                retry = FIRST_RETRY
                await self._database.committed.wait()
                await asyncio.sleep(GATHER_SECONDS)
            else:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), retry if self.model else None)
                retry = min(retry * 2, LAST_RETRY)

    async def catch_up(self) -> bool:
        """Returns whether it could. If not, words still find everything."""
        try:
            while self.model and not self.vectors:
                await self._open()
            await (self.lead("embedding", self._embed) if self.lead and self.model else self._embed())
        except Fault as fault:
            if self.trouble != str(fault):
                logger.warning("Memory is searched by words alone for now: %s", fault)
            self.trouble = str(fault)
            return False
        self.trouble = ""
        return True

    async def _open(self) -> None:
        async with self._working:
            try:
                if (model := self.model) and not self.vectors:
                    embed = await self._open_embedder(model, self.settled.set)
                    self._vectors = await Vectors.open(self._database, model, embed)
            finally:
                self.settled.set()

    async def _embed(self) -> None:
        more = True
        while more:
            async with self._working:
                more = bool((vectors := self.vectors) and await vectors.step())
