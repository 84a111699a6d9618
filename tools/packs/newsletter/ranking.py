"""Chooses an issue's items, with no model."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tools.packs.newsletter.issue import DAY
from tools.packs.newsletter.items import Item, Mark

OLDEST = 7 * DAY  # arXiv is silent at weekends, and a model takes days to trend
RECENT = 120  # published items, about a day's, that a new one should not resemble
LEAST_RELEVANCE, LEAST_NOVELTY = 0.5, 0.35


@dataclass
class Candidate:
    """One piece of news, as each source told it."""

    items: list[Item]
    mark: Mark
    worth: float = 0
    novelty: float = 1


@dataclass(frozen=True, slots=True)
class Selection:
    chosen: list[Candidate]
    new: int
    lingering: set[int]  # the places in `published` of what the sources still carry


def select(items: Sequence[Item], published: Sequence[Mark], topics: Sequence[str], most: int, now: float) -> Selection:
    new, lingering = [], set[int]()
    for candidate in merge([item for item in items if item.time is None or item.time > now - OLDEST]):
        if repeats := {place for place, mark in enumerate(published) if candidate.mark.same(mark)}:
            lingering |= repeats
        else:
            new.append(candidate)
    good = []
    for candidate in new:
        if (relevance := _relevance(candidate, topics)) >= LEAST_RELEVANCE:
            candidate.worth = relevance + _standing(candidate, now)
            candidate.novelty = 1 - max(map(candidate.mark.likeness, published[-RECENT:]), default=0)
            good.append(candidate)
    return Selection(_pick(good, most), len(new), lingering)


def merge(items: Sequence[Item]) -> list[Candidate]:
    merged: list[Candidate] = []
    for item in items:
        if twin := next((candidate for candidate in merged if candidate.mark.same(item.mark)), None):
            twin.items.append(item)
            twin.mark = Mark(twin.mark.links | item.mark.links, twin.mark.words)
        else:
            merged.append(Candidate([item], item.mark))
    return merged


def _relevance(candidate: Candidate, topics: Sequence[str]) -> float:
    """From 0 to 1. A topic counts twice as much in a title as in a summary."""
    if not topics or "any" in map(str.lower, topics):
        return 1
    titles = _spaced(" ".join(item.title for item in candidate.items))
    summaries = _spaced(" ".join(item.summary for item in candidate.items))
    patterns = [re.compile(rf"(?<![a-z]){re.escape(_spaced(topic))}(e?s)?(?![a-z])") for topic in topics]
    return min(sum(0.5 if each.search(titles) else 0.25 if each.search(summaries) else 0 for each in patterns), 1)


def _spaced(text: str) -> str:
    return re.sub(r"[^\w+#]+", " ", text.casefold()).strip()


def _standing(candidate: Candidate, now: float) -> float:
    """For being fresh, liked, and carried by several sources."""
    items = candidate.items
    age = max(now - max(item.time or now - DAY for item in items), 0)
    votes = max(0, *(item.votes for item in items))
    sources = len({item.source for item in items})
    return 0.5 * math.exp2(-age / DAY) + min(math.log10(1 + votes) / 5, 0.5) + 0.5 * min(sources - 1, 2)


def _pick(good: list[Candidate], most: int) -> list[Candidate]:
    """Each pick makes those that resemble it, or share its source, worth less."""
    chosen: list[Candidate] = []
    while len(chosen) < most and (good := [each for each in good if each.novelty >= LEAST_NOVELTY]):
        chosen.append(best := max(good, key=lambda each: each.worth * each.novelty))
        good.remove(best)
        for other in good:
            other.novelty = min(other.novelty, 1 - other.mark.likeness(best.mark))
            other.worth *= 0.75 if other.items[0].source == best.items[0].source else 1
    return chosen
