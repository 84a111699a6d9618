"""Keeps a long thread's prompt bounded by folding its oldest turns into a rolling summary."""

import logging
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from agent.ledger import Account
from agent.prompt import clip_to_fit, exchange_size
from agent.prompts import prompt
from agent.settings import Limits
from agent.window import Exchange, Window
from memory.events import Event, Kind
from memory.faults import Fault

if TYPE_CHECKING:
    from agent.assistant import Assistant

logger = logging.getLogger(__name__)
KEPT_SHARE = 0.3  # a large step, because each one costs the provider's cache
SUMMARY_CHARS = 3000


def turns_to_fold(window: Window, room: int, limits: Limits) -> list[Exchange]:
    """Nothing while the window fits. Then whole turns only, so that no call is parted from its result."""
    sizes = [exchange_size(exchange, limits.result_chars) for exchange in window.past]
    under_way = sum(len(event.text) for event in window.fresh)
    under_way += sum(exchange_size(step, limits.result_chars) for step in window.steps)
    if sum(sizes) + under_way <= room:
        return []
    # "Continue" and "shorten that" need the last turn, however large, unless the model has refused so long a prompt.
    spares = room == limits.window_chars and under_way <= room / 2
    last = next((exchange.turn for exchange in reversed(window.past) if exchange.heard), None) if spares else None
    # The turn under way cannot be folded, so its size must not cost the thread all of its recent history.
    size, folded = sum(sizes), 0
    for turn, exchanges in groupby(window.past, lambda exchange: exchange.turn):
        if size <= room * KEPT_SHARE or turn > window.turn or turn == last:
            break
        count = len(list(exchanges))
        size, folded = size - sum(sizes[folded : folded + count]), folded + count
    return window.past[:folded]


async def summarise(assistant: "Assistant", window: Window, folded: Sequence[Exchange], room: int) -> Event:
    """The owner's summary is made of clean text only, so compaction can neither launder taint nor spread it."""
    thread = window.thread
    spoken = [event for exchange in folded for event in exchange.events if event.kind in (Kind.MESSAGE, Kind.REPLY)]
    kept = [event for event in spoken if not (thread.private and event.untrusted)]
    text = window.summary.text if window.summary else ""
    if kept:
        clip = clip_to_fit([len(event.text) for event in kept], room)
        transcript = "\n".join(f"{event.speaker}: {event.text[:clip]}" for event in kept)
        account = Account.of(thread, source="summary")
        try:
            answer = await assistant.models.write("fast", prompt("summary"), f"{text}\n\n{transcript}".strip(), account)
            text = answer[:SUMMARY_CHARS]
        except Fault as fault:  # the turns stay in the log, where recall finds them
            logger.warning("A thread was shortened without a new summary: %s", fault)
    start = min(exchange.turn for exchange in window.past[len(folded) :]) if folded != window.past else window.turn
    text = text or "(Older turns are left out; `recall` finds them.)"
    return thread.event(Kind.SUMMARY, text, untrusted=not thread.private, turn=min(start, window.turn))
