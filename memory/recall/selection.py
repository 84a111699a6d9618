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


def pack(ranked: Iterable[Ranked], room: int, alike: float = 1) -> list[Passage]:
    """The most promising passages for their length, best first. Of two that say the same, the newer is kept."""
    chosen: list[tuple[Ranked, set[str]]] = []
    for new in sorted(ranked, key=lambda one: (THRIFT * math.log(cost(one.passage)) - one.score, -one.passage.id)):
        if cost(new.passage) > room:
            continue
        terms = set(new.passage.terms.split())
        if not any(_repeats(new.passage, terms, old.passage, others, alike) for old, others in chosen):
            chosen.append((new, terms))
            room -= cost(new.passage)
    return [one.passage for one, _ in sorted(chosen, key=lambda pair: -pair[0].score)]


def _repeats(new: Passage, terms: set[str], old: Passage, others: set[str], alike: float) -> bool:
    if alike == 1:
        return (new.terms, new.speaker, cost(new)) == (old.terms, old.speaker, cost(old))
    changed = new.time > old.time and any(not term.isalpha() for term in terms - others)  # as a code or a price may
    return not changed and len(terms & others) >= alike * len(terms | others)
