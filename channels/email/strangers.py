"""The one thing that a stranger's turn can do besides reply: leave the owner a note."""

from functools import cache
from pathlib import Path
from typing import get_args

from agent.assistant import Assistant
from agent.context import Context
from agent.mail import one_line
from agent.policy import Risk, Who
from agent.profile import Profile
from agent.taint import defuse
from agent.threads import Thread
from agent.tool import Tool, tool
from channels.email.allowance import Allowance
from channels.email.conversations import NAME
from channels.email.settings import ExternalPolicy, Importance
from memory.faults import Fault

NOTES_PER_SENDER, NOTES_IN_ALL = 3, 20  # a day
NOTE_CHARS = 600


class Reception:
    def __init__(self, assistant: Assistant, policy: ExternalPolicy, allowance: Allowance) -> None:
        self._assistant, self._policy, self._allowance = assistant, policy, allowance

    async def shape(self, profile: Profile, thread: Thread, words: str) -> None:
        if _is_strangers(thread):
            profile.packs.add(NAME)
            profile.instructions.append(_instructions())

    def tool(self) -> Tool:
        @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.STRANGER)
        async def tell_owner(context: Context, note: str, importance: Importance) -> str:
            """When answering a stranger's mail: pass a short note on to the owner."""
            if not _is_strangers(context.thread):
                raise Fault("tell_owner is only for a stranger's mail; use send_message.")
            outbox, sender, ranks = self._assistant.outbox, context.thread.address, get_args(Importance)
            if ranks.index(importance) < ranks.index(self._policy.consult_owner_threshold):
                return "Not passed on, but the mail is kept where the owner can find it."
            if not await self._allowance.take(
                context.key, {f"notes:{sender}": NOTES_PER_SENDER, "notes": NOTES_IN_ALL}
            ):
                return "Not passed on: the owner has had enough notes for today. The mail is kept."
            text = f"A stranger wrote by email, giving the address {sender}. In short: {one_line(note, NOTE_CHARS)}"
            await outbox.post(
                await outbox.owner_thread(), defuse(text), key=context.key, untrusted=True, subject="A stranger's mail"
            )
            return "The owner has been told."

        return tell_owner


def _is_strangers(thread: Thread) -> bool:
    return thread.channel == NAME and thread.who is Who.STRANGER


@cache
def _instructions() -> str:
    return Path(__file__).with_name("stranger.md").read_text(encoding="utf-8").strip()
