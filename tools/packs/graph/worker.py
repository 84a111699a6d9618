"""Runs extraction and keeps the summary tree, when there is new text and at no other time."""

import asyncio
import logging
import math
import time
from collections.abc import Collection

from pydantic import PositiveFloat, PositiveInt
from sqlalchemy import Connection, select

from agent.assistant import Assistant
from agent.bus import Update
from agent.ledger import Account
from agent.models.client import CHARS_PER_TOKEN
from agent.models.request import ContextOverflow, ModelFault
from agent.policy import Autonomy, Who
from agent.prompts import prompt
from agent.tables.threads import threads
from agent.threads import BACKGROUND
from memory import bookmarks
from memory.derived import CHANGED, sweep
from memory.extraction import Extraction, tally
from memory.extraction.sources import BATCH_CHARS, Backlog, Stream, last_of
from memory.faults import Fault
from memory.section import Section
from memory.summaries import Summaries, Write

logger = logging.getLogger(__name__)
TOPIC = "extraction"
SUMMARIES_A_PASS = 5
RETRY_SECONDS = 1800
LABEL_CHARS = 60  # beside each passage: its number, date and speaker, and its share of the known names


class Settings(Section):
    background_extraction: bool
    extraction_interval: PositiveFloat
    core_memory_auto_update: bool
    summary_after: PositiveInt


def model_for(assistant: Assistant, account: Account) -> Write:
    async def write(name: str, text: str) -> str:
        """A text that fails twice, while the model answers another, gets no answer: it would hold up all the rest."""
        for _ in range(2):
            try:
                return await assistant.models.write("memory", prompt(name), text, account)
            except (ContextOverflow, ModelFault):
                await assistant.models.write("memory", "Answer with one word.", "Ready?", account)
        return ""

    return write


class Worker:
    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._assistant = assistant
        self.settings = settings
        self.trouble = ""  # why the last pass stopped short

    def wake(self) -> None:
        self._assistant.bus.publish(Update(TOPIC))

    async def run(self) -> None:
        assistant, busy = self._assistant, False
        while True:
            if not busy:
                with assistant.bus.subscribe() as news:  # only while idle, since it hears every streamed word
                    if self.trouble:
                        await news.wait(RETRY_SECONDS)
                    elif not await assistant.database.read(self._behind):
                        await news.wait()
                await asyncio.sleep(self.settings.extraction_interval)
            try:
                busy, self.trouble = await self._work(), ""
            except Fault as fault:
                if self.trouble != (trouble := assistant.secrets.mask(str(fault))):
                    logger.warning("Extraction waits: %s", trouble)
                busy, self.trouble = False, trouble

    async def estimate(self, backlog: Backlog) -> str:
        """In words. It supposes that the answers are half as long as the text."""
        target = self._assistant.models.chain("memory")[0]
        price = await self._assistant.models.price(target)
        calls = math.ceil(backlog.chars / BATCH_CHARS)
        sent = backlog.chars + backlog.events * LABEL_CHARS + calls * len(prompt("memory_extraction"))
        cost = (sent * price.input + backlog.chars / 2 * price.output) / CHARS_PER_TOKEN
        dollars = math.ceil(cost * 100) / 100
        return f"reading {backlog.events:,} items with {target} will cost about ${dollars:,.2f}"

    def _streams(self) -> list[Stream]:
        return [Stream.LINKS, *([Stream.LIVE, Stream.IMPORTED] if self.settings.background_extraction else [])]

    def _behind(self, connection: Connection) -> dict[Stream, int]:
        """Where each stream that has something to read ends."""
        ends = {stream: last_of(connection, stream) for stream in self._streams()}
        return {stream: end for stream, end in ends.items() if bookmarks.position(connection, stream) < end}

    async def _work(self) -> bool:
        """Returns whether it broke off a long read, to give new messages their turn."""
        assistant, database = self._assistant, self._assistant.database
        may_edit = (
            self.settings.core_memory_auto_update and assistant.settings.permissions.autonomy != Autonomy.READ_ONLY
        )
        owner, write = assistant.settings.owner, model_for(assistant, Account("extraction"))
        extraction = Extraction(database, write, owner.name, owner.timezone, _owners_threads, may_edit)
        kept, unfinished = (await database.read(tally))["kept"], False
        try:
            for stream, end in (await database.read(self._behind)).items():
                deadline = time.monotonic() + self.settings.extraction_interval
                while await extraction.step(stream) < end:
                    if time.monotonic() > deadline:
                        unfinished = True
                        break
        finally:
            if learnt := (await database.read(tally))["kept"] != kept:
                assistant.bus.publish(Update(CHANGED, "automatic"))
        await database.write(sweep)
        if learnt and not unfinished:
            await self._summarise()
        return unfinished

    async def _summarise(self) -> None:
        summaries, write = Summaries(self._assistant.database), model_for(self._assistant, Account("memory summary"))
        for node in await summaries.due(self.settings.summary_after, SUMMARIES_A_PASS):
            await summaries.refresh(node, write)
            self._assistant.bus.publish(Update(CHANGED, "automatic"))


def _owners_threads(connection: Connection, ids: Collection[str]) -> set[str]:
    proven = (threads.c.who == Who.OWNER, threads.c.channel != BACKGROUND)
    return set(connection.scalars(select(threads.c.id).where(threads.c.id.in_(ids), *proven)))
