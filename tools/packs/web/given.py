"""Look-ups need no approval under taint so long as they send only words that the person wrote."""

from agent.context import Context
from agent.taint import spoken
from memory.tombstones import words_of


def was_said(text: str, context: Context) -> bool:
    said = {word for event in context.seen if spoken(event) for word in words_of(event.text[:4000])}
    return said.issuperset(words_of(text))
