"""Decides which ranked passages are worth their room."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from memory.recall.candidates import Passage

LABEL_CHARS = 30  # the date and punctuation that frame a passage in a prompt
THRIFT = 0.85  # how much a passage's length counts against it
ALIKE = 0.8  # the share of terms in common at which two passages say the same


class Ranked(NamedTuple):
    score: float
    passage: Passage


def cost(passage: Passage) -> int:
    return passage.stop - passage.start + len(passage.speaker) + LABEL_CHARS


def pack(ranked: Iterable[Ranked], room: int, *, varied: bool = False) -> list[Passage]:
    """The most promising passages for their length, best first. `varied` leaves out near-duplicates too."""
    chosen: dict[tuple[str, str, int], Ranked] = {}
    wordings: list[tuple[Passage, set[str]]] = []
    for new in sorted(ranked, key=lambda one: (THRIFT * math.log(cost(one.passage)) - one.score, -one.passage.id)):
        passage = new.passage
        if (price := cost(passage)) > room or (same := (passage.terms, passage.speaker, price)) in chosen:
            continue
        if varied:
            terms = set(passage.terms.split())
            if any(_repeats(passage, terms, *old) for old in wordings):
                continue
            wordings.append((passage, terms))
        chosen[same] = new
        room -= price
    return [one.passage for one in sorted(chosen.values(), key=lambda one: -one.score)]


def _repeats(new: Passage, terms: set[str], old: Passage, others: set[str]) -> bool:
    """A later passage is no repeat if it has another number, or its speaker reworded it: a fact may have changed."""
    shared = len(terms & others)
    if shared < ALIKE * (len(terms) + len(others) - shared):
        return False
    reworded = terms != others or abs(cost(new) - cost(old)) > 1  # "not" is no term, so only the length shows it
    changed = (reworded and new.speaker == old.speaker) or not all(term.isalpha() for term in terms - others)
    return new.time <= old.time or not changed
