"""Finds the thread of a conversation whose client names none, and sends its whole history each time.

A message's key holds a digest of its words and one of the history up to it, so the next request can find it again.
"""

import hashlib
import secrets
from collections.abc import Sequence

from sqlalchemy import select

from agent.assistant import Assistant
from memory.tables.log import events
from server.api.completions.shapes import ChatMessage

CANDIDATES = 20


def key_of(history: Sequence[ChatMessage]) -> str:
    return _words_key(history) + _digest(history) + secrets.token_hex(8)


def new_thread() -> str:
    return f"chat-{secrets.token_hex(4)}"


async def thread_of(assistant: Assistant, history: Sequence[ChatMessage]) -> str | None:
    """The thread where the person's previous message was said. Clients trim histories, and people repeat themselves,
    so the reply must agree, or else the history; and best of all both."""
    asked = [place for place, message in enumerate(history[:-1]) if message.role == "user"]
    if not asked:
        return None
    before, shown = history[: asked[-1] + 1], _squeezed("".join(each.text for each in history[asked[-1] + 1 : -1]))
    start, whole = _words_key(before), _digest(before)
    query = select(events).where(events.c.key.between(start, f"{start}z")).order_by(events.c.id.desc())
    best, thread = (False, False), None
    for message in await assistant.log.select(query.limit(CANDIDATES)):
        reply = await assistant.inbox.reply_to(message)
        said = _squeezed(reply.text) if reply else ""
        answered_so = bool(said and shown and (shown.endswith(said) or said.startswith(shown)))
        if (agreement := (answered_so, whole in (message.key or ""))) > best:
            best, thread = agreement, message.thread
    return thread


def _words_key(history: Sequence[ChatMessage]) -> str:
    return f"completions:{_digest(history[-1:])}"


def _digest(messages: Sequence[ChatMessage]) -> str:
    text = "\0".join(_squeezed(message.text) for message in messages)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def _squeezed(text: str) -> str:
    return "".join(text.split())
