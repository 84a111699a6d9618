"""The agent loop. It reads a thread and takes the step that the log calls for, so recovery is this same path."""

import logging
from contextlib import suppress
from typing import TYPE_CHECKING

from agent import limits
from agent.briefing import brief, profile_of, words_of
from agent.compaction import summarise, turns_to_fold
from agent.journal import Journal, Replaced, answered_by
from agent.ledger import OverBudget
from agent.models.request import ContextOverflow
from agent.profile import Profile
from agent.replies import finish
from agent.slash import run_command
from agent.steps import run_calls
from agent.window import Window, load_queue
from memory.events import Kind
from memory.faults import Fault

if TYPE_CHECKING:
    from agent.assistant import Assistant

logger = logging.getLogger(__name__)
SMALLEST_ROOM = 2000


class Loop:
    """Works through one of a thread's queues until it is empty."""

    def __init__(self, assistant: "Assistant", thread_id: str, urgent: bool) -> None:
        self._assistant = assistant
        self._queue = (thread_id, urgent)
        self._urgent = urgent
        self._room = assistant.settings.limits.window_chars

    async def run(self, epoch: int | None = None) -> None:
        """It ends if the thread's epoch is no longer the one that it began with."""
        assistant = self._assistant
        while window := await assistant.database.read(lambda connection: load_queue(connection, *self._queue)):
            if epoch not in (None, epoch := window.thread.epoch) and not self._urgent:
                return
            journal = Journal(assistant, window.thread, fenced=not self._urgent)
            with suppress(Replaced):
                await self._step_or_explain(window, journal)
            if journal.answered == len(window.pending):  # whatever has come since wakes the thread anew
                return

    async def _step_or_explain(self, window: Window, journal: Journal) -> None:
        assistant = self._assistant
        try:
            await self._step(window, journal)
        except OverBudget as fault:
            await finish(assistant, window, journal, str(fault), stopped="budget")
        except Fault as fault:
            await finish(assistant, window, journal, str(fault), failed=True)
        except Replaced:
            raise
        except Exception:
            logger.exception("A turn failed")
            await finish(assistant, window, journal, "I hit an internal error; `famulus logs` has it.", failed=True)

    async def _step(self, window: Window, journal: Journal) -> None:
        assistant = self._assistant
        limits.check_recoveries(window)
        if window.pending[0].kind == Kind.COMMAND:
            return await run_command(assistant, window.pending[0], journal)
        profile = await profile_of(assistant, window.thread, words_of(window.inputs))
        last = window.steps[-1].results if window.steps else []
        if not all(last):
            await run_calls(assistant, window, journal, profile)
        elif any(result and result.data.get("approval") for result in last):
            await finish(assistant, window, journal, "")
        elif reason := limits.reason_to_stop(window, profile.steps):
            await finish(assistant, window, journal, reason, stopped="limit")
        elif folded := turns_to_fold(window, self._room, assistant.settings.limits):
            await journal.fold(await summarise(assistant, window, folded, self._room))
        else:
            await self._think(window, journal, profile)

    async def _think(self, window: Window, journal: Journal, profile: Profile) -> None:
        assistant = self._assistant
        briefing = await brief(assistant, window, profile, self._room)
        tainted, answers = briefing.sight.tainted, answered_by(window.inputs)

        def relay(kind: str, text: str) -> None:
            journal.tell(kind, text, answers=answers, untrusted=tainted)

        try:
            completion = await assistant.models.complete(briefing.request, relay)
        except ContextOverflow:
            if self._room <= SMALLEST_ROOM:
                raise
            self._room = max(min(self._room, briefing.request.chars) // 2, SMALLEST_ROOM)
            return
        if completion.calls:
            data = {**briefing.record, "calls": completion.calls, "reasoning": completion.reasoning}
            step = window.thread.event(Kind.STEP, completion.text, untrusted=tainted, turn=window.turn, data=data)
            await journal.add(step)
        else:
            await finish(assistant, window, journal, completion.text, briefing=briefing)
