"""Shows a turn while it runs: typing everywhere, and in private chats a draft with a Stop button.

None of this is queued or tried again. Only the answer is.
"""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field

from agent.assistant import Assistant
from agent.bus import Update
from agent.channel import Rejected
from agent.supervisor import cancel
from agent.taint import defuse
from agent.threads import Thread
from channels.telegram.chats import NAME, Chats, parts_of
from channels.telegram.wire import Wire
from memory.faults import Fault

FIRST_SECONDS = 0.3  # a quicker turn needs no show
FRAME_SECONDS = 1
TYPING_SECONDS = 4  # Telegram shows it for 5
DRAFT_SECONDS = 20  # and a draft for 30
FORGOTTEN_SECONDS = 1800  # with no news, as when the thread was erased
SHOWN_TOOLS = 6


@dataclass(slots=True)
class Turn:
    first: int  # its first input, which also numbers its draft
    text: str = ""
    untrusted: bool = False
    tools: list[Update] = field(default_factory=list)
    heard: float = 0


class Drafts:
    def __init__(self, assistant: Assistant, wire: Wire, chats: Chats) -> None:
        self._assistant = assistant
        self._wire = wire
        self._chats = chats
        self._shows: dict[str, tuple[Turn, asyncio.Task[None]]] = {}

    async def run(self) -> None:
        try:
            with self._assistant.subscribe() as updates:
                async for update in updates:
                    if update.topic.startswith(f"@{NAME}:") and update.data.get("answers"):
                        self._note(update)
        finally:
            shows, self._shows = self._shows, {}
            await cancel(*(task for _, task in shows.values()))

    def _note(self, update: Update) -> None:
        turn, task = self._shows.get(update.topic, (None, None))
        if update.kind == "reply":
            if turn and task and turn.first in update.data["answers"]:  # not the answer to an urgent command
                task.cancel()
                del self._shows[update.topic]
            return
        if not (turn and task) or task.done() or turn.first != update.data["answers"][0]:
            if task:
                task.cancel()
            turn = Turn(update.data["answers"][0])
            self._shows[update.topic] = turn, asyncio.create_task(self._show(update.topic, turn))
        turn.heard, turn.untrusted = time.monotonic(), update.data.get("untrusted", turn.untrusted)
        if update.kind in ("thinking", "text"):
            turn.text = turn.text + update.text if update.kind == "text" else ""
        elif update.kind in ("tool", "result"):
            turn.tools.append(update)

    async def _show(self, thread_id: str, turn: Turn) -> None:
        await asyncio.sleep(FIRST_SECONDS)
        shown, typing_due, draft_due, drafting = None, 0.0, 0.0, True
        while (now := time.monotonic()) < turn.heard + FORGOTTEN_SECONDS:
            if not (thread := await self._assistant.threads.get(thread_id)):  # read anew, for /verbose
                return
            chat, topic = parts_of(thread.address)
            where = {"chat_id": await self._chats.current(chat), "message_thread_id": topic}
            if now >= typing_due:
                typing_due = now + TYPING_SECONDS
                with suppress(Fault):
                    await self._wire.call("send_chat_action", action="typing", **where)
            if drafting and chat > 0 and ((draft := await self._draft(thread, turn)) != shown or now >= draft_due):
                try:
                    await self._wire.call("send_message_draft", draft_id=turn.first, can_stop=True, **draft, **where)
                    shown, draft_due = draft, now + DRAFT_SECONDS
                except Fault as fault:
                    drafting = not isinstance(fault, Rejected)
            await asyncio.sleep(FRAME_SECONDS)

    async def _draft(self, thread: Thread, turn: Turn) -> dict[str, object]:
        mask = self._assistant.secrets.mask
        if turn.text.strip():
            pieces = await self._wire.render(mask(defuse(turn.text) if turn.untrusted else turn.text))
            return pieces[-1] if pieces else {}
        level = thread.options.get("verbose", self._assistant.settings.agent.verbose)
        lines = [line for update in turn.tools if (line := _line(update, level if thread.private else "off"))]
        return {"text": "\n".join(defuse(mask(line))[:300] for line in lines[-SHOWN_TOOLS:])}


def _line(update: Update, level: str) -> str:
    if update.kind == "tool" and level != "off":
        return f"→ {update.text} {update.data['arguments']}" if level == "deep" else f"→ {update.text}"
    return f"← {' '.join(update.text.split())}" if level == "deep" else ""
