"""The one model call. It sees the items alone, without their links, and code takes only short texts from it."""

import asyncio
import json
from collections.abc import Sequence
from typing import Any

from agent.assistant import Assistant
from agent.ledger import Account
from agent.prompts import prompt
from memory.faults import Fault
from tools.packs.newsletter.issue import Story
from tools.packs.newsletter.ranking import Candidate
from tools.packs.newsletter.text import plain, shorten
from tools.parsing import object_in

HOOK_CHARS, HEADLINE_CHARS, TAKEAWAY_CHARS, SOURCES_CHARS = 180, 120, 300, 80
SECONDS = 180


async def write(assistant: Assistant, chosen: Sequence[Candidate], account: Account) -> tuple[str, list[Story], str]:
    """The hook, the stories, and what went wrong. Whatever the model does not supply is in the feed's own words."""
    instructions = prompt("writing", __file__)
    items = [{"n": n, "title": each.items[0].title, "text": _summary(each)} for n, each in enumerate(chosen, 1)]
    answer, trouble = "", "The model left some out."
    try:
        async with asyncio.timeout(SECONDS):
            answer = await assistant.models.write("fast", instructions, json.dumps(items, ensure_ascii=False), account)
    except (Fault, TimeoutError) as error:
        trouble = str(error) or "The model took too long."
    copy = object_in(answer)
    rows = copy["stories"] if isinstance(copy.get("stories"), list) else []
    written = {str(row.get("n")): row for row in rows if isinstance(row, dict)}
    stories, whole = [], True
    for n, candidate in enumerate(chosen, 1):
        row, lead = written.get(str(n), {}), candidate.items[0]
        headline, takeaway = _line(row, "headline", HEADLINE_CHARS), _line(row, "takeaway", TAKEAWAY_CHARS)
        whole = whole and bool(headline)
        stories.append(
            Story(
                headline or shorten(lead.title, HEADLINE_CHARS),
                takeaway or shorten(_summary(candidate), TAKEAWAY_CHARS),
                lead.url,
                shorten(", ".join(dict.fromkeys(item.source for item in candidate.items)), SOURCES_CHARS),
            )
        )
    return _line(copy, "hook", HOOK_CHARS), stories, "" if whole else trouble


def _summary(candidate: Candidate) -> str:
    return next((item.summary for item in candidate.items if item.summary), "")


def _line(row: dict[str, Any], name: str, longest: int) -> str:
    return plain(row[name], longest) if isinstance(row.get(name), str) else ""
