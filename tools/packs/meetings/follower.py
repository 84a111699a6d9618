"""Follows each meeting to its end. Every step can be taken again, so a restart loses nothing and repeats nothing."""

import logging
import time
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from agent.assistant import Assistant
from agent.ledger import Account, Spender
from agent.prompts import prompt
from agent.supervisor import describe
from agent.taint import defuse
from agent.threads import BACKGROUND, Thread
from memory.events import Event, Kind
from memory.faults import Fault
from memory.log import find
from tools.packs.meetings.bots import Bots, Utterance

logger = logging.getLogger(__name__)
PREFIX, TOPIC = "meeting:", "@meetings"
PART_CHARS = 60_000
SUMMARY_ATTEMPTS = 3
PATIENCE_SECONDS = 2 * 86400


class Follower:
    def __init__(self, assistant: Assistant, bots: Bots, poll_seconds: float) -> None:
        self._assistant, self._bots, self._poll_seconds = assistant, bots, poll_seconds

    async def run(self) -> None:
        with self._assistant.bus.subscribe(TOPIC) as wakes:
            while True:
                meetings = await self._assistant.state.under(PREFIX)
                for bot, meeting in meetings.items():
                    await self._advance(bot, meeting)
                await wakes.wait(self._poll_seconds if meetings else None)

    async def _advance(self, bot: str, meeting: dict[str, Any]) -> None:
        assistant, key = self._assistant, f"{PREFIX}{bot}:outcome"
        thread = await assistant.threads.get(meeting["thread"])
        if not thread or thread.channel == BACKGROUND:
            thread = await assistant.outbox.owner_thread()
        if not await assistant.database.read(lambda connection: find(connection, key)):
            try:
                outcome, why = await self._outcome(bot, meeting, thread), "it never ended"
            except Exception as error:  # one meeting's trouble must not hold up the others
                outcome, why = "", describe(error)
                logger.warning("Meeting %s could not be followed (%s)", bot, type(error).__name__)
            if not outcome and time.time() - meeting["since"] < PATIENCE_SECONDS:
                return
            outcome = outcome or f"I gave up on it after two days: {why.rstrip('.')}."
            began = datetime.fromtimestamp(meeting["since"], assistant.settings.owner.timezone)
            text = f"Meeting of {began:%a %d %b, %H:%M}\n\n{defuse(outcome)}"
            await assistant.outbox.post(thread, text, key=key, untrusted=True, label="a meeting")
        await assistant.state.set(PREFIX + bot, None)

    async def _outcome(self, bot: str, meeting: dict[str, Any], thread: Thread) -> str:
        """What to tell the owner, or nothing yet."""
        seen = await self._bots.look(bot)
        if not seen.ended or (seen.processing and time.time() - meeting["since"] < PATIENCE_SECONDS):
            return ""
        if not (transcript := await self._bots.transcript(seen)):
            return f"There is no transcript. The bot's last state was: {seen.status}."
        await self._remember(bot, transcript, meeting["since"], thread.audience)
        try:
            return await self._summarise(transcript, Account("meetings", Spender.CHAT, thread.id))
        except Fault as fault:
            if meeting["failures"] + 1 >= SUMMARY_ATTEMPTS:
                return f"The transcript is in memory as @{PREFIX}{bot}, but I could not summarise it. {fault}"
            await self._assistant.state.set(PREFIX + bot, {**meeting, "failures": meeting["failures"] + 1})
            return ""

    async def _remember(self, bot: str, transcript: list[Utterance], since: float, audience: str) -> None:
        """Anyone in a call can take any name, so even lines that bear the owner's are untrusted."""

        def store(connection: Connection) -> None:
            for number, said in enumerate(transcript):
                if not find(connection, key := f"{PREFIX}{bot}:{number}"):
                    fields = (said.text, audience, True, said.speaker, "meeting", since + said.second)
                    self._assistant.log.add(connection, Event(f"@{PREFIX}{bot}", Kind.DOCUMENT, *fields, key=key))

        await self._assistant.database.write(store)

    async def _summarise(self, transcript: list[Utterance], account: Account) -> str:
        instructions, write = prompt("summary", __file__), self._assistant.models.write
        text, summary = "\n".join(f"{said.speaker}: {said.text}" for said in transcript), ""
        for start in range(0, len(text), PART_CHARS):
            earlier = f"Notes so far:\n{summary}\n\n" if summary else ""
            summary = await write(
                "fast", instructions, f"{earlier}Transcript:\n{text[start : start + PART_CHARS]}", account
            )
        return summary
