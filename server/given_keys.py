"""Keys given in chat. Each is erased before it is decided whether to store it, so no decision can leave it behind."""

import re
from secrets import token_hex

from sqlalchemy import select

from agent.assistant import Assistant
from agent.context import Context
from agent.redaction import redact
from agent.tables.threads import threads
from memory.events import Event, Kind
from memory.secrets import SHORTEST
from memory.tables.log import events

WORD_WITH_DIGIT = re.compile(r"(?=\D*\d)\S+")
SURELY_A_KEY = 20  # characters of such a word


class GivenKeys:
    """An erased key waits in memory alone. Its mask is its own, which binds an approval to that very key."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._by_mask: dict[str, str] = {}

    def unmasked(self, value: str) -> str:
        return self._by_mask.get(value, value)

    def stored(self, key: str) -> None:
        self._by_mask = {mask: other for mask, other in self._by_mask.items() if other != key}

    async def erase(self, value: str, context: Context, *, guessed: bool = False) -> bool:
        """Returns whether it was said in the conversation, and is not of the model's making."""
        said = [event for event in context.seen if event.kind in (Kind.MESSAGE, Kind.COMMAND) and value in event.text]
        fresh = len(value) >= SHORTEST and value not in self._by_mask and self._assistant.secrets.mask(value) == value
        doubtful = guessed or context.tainted
        if said and fresh and (not doubtful or await self._is_no_ordinary_text(value, said[-1])):
            self._by_mask[mask := f"[secret {token_hex(3)}]"] = value
            await redact(self._assistant, value, mask)
        return bool(value and said)

    async def _is_no_ordinary_text(self, value: str, said: Event) -> bool:
        """Erasing rewrites every table, so a fooled model must not get words or an address to pass for a key."""
        database = self._assistant.database
        named = threads.c.id.contains(value, autoescape=True) | threads.c.address.contains(value, autoescape=True)
        if not WORD_WITH_DIGIT.fullmatch(value) or await database.value(select(threads.c.id).where(named).limit(1)):
            return False
        if said.untrusted and len(value) < SURELY_A_KEY:
            return False
        earlier = select(events.c.id).where(events.c.id < said.id, events.c.text.contains(value, autoescape=True))
        return not await database.value(earlier.limit(1))
