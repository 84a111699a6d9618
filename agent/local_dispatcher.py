from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from agent.dispatcher import Queue, Workers
from agent.loop import Loop
from memory.faults import Fault

if TYPE_CHECKING:
    from agent.assistant import Assistant


class LocalDispatcher(Workers[Queue]):
    """On one machine, a turn is an asyncio task."""

    def __init__(self, assistant: "Assistant") -> None:
        super().__init__(lambda queue: Loop(assistant, *queue).run())
        self.share_run: Callable[[int], None] | None = None
        self._threads = assistant.threads
        self._recovered = False

    async def recover(self) -> None:
        self._recovered = True
        if unanswered := await self._threads.unanswered():
            await self._threads.count_recovery()
        for queue in unanswered:
            self.wake(queue)

    async def wait_for_others(self) -> bool:
        return False

    def drain(self) -> None:
        """No other process would take a new turn, so this one goes on taking them."""

    async def close(self) -> None:
        cut_short = self._recovered and self.running
        await super().close()
        if cut_short:  # an orderly stop is not the message's fault
            with suppress(Fault):
                await self._threads.count_recovery(-1)
