"""Decides which ranked passages are worth their room."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from memory.recall.candidates import Candidates, Passage
from memory.recall.query import Query, prefix
from memory.recall.traits import BITS

LABEL_CHARS = 30  # the date and punctuation that frame a passage in a prompt
THRIFT = 0.85  # how much a passage's length counts against it
ALIKE = 0.8  # the share of terms in common at which two passages say the same
BEHIND = 4.0  # how far below the best score a memory may be and still come unasked
HELPED_BY_WORDS = 0.15  # how much less similar a passage may be if it shares words too
HOLLOW = BITS["only_asks"] | BITS["empty"]


class Ranked(NamedTuple):
    score: float
    passage: Passage
    similarity: float | None = None  # None: it or the query has no vector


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


class Bearing:
    """Whether a passage bears on a message at all. The ranker only orders candidates, however poor they are."""

    def __init__(self, query: Query, candidates: Candidates) -> None:
        self._query, self._linked = query, candidates.linked
        self._matched = candidates.matched
        self._by_id = {passage.id: passage for passage in candidates.passages}
        rarities = [math.log1p(candidates.total / max(count, 1)) for count in candidates.counts]
        self._shares = {
            f" {prefix(term)}" if prefix(term) else f" {term} ": rarity / sum(rarities)
            for term, rarity in zip(query.terms, rarities, strict=True)
        }

    def share(self, passage: Passage) -> float:
        """How much of the message's wording it has, with the question that it answers. Three words count as half."""
        terms, asked = passage.terms, self._by_id.get(passage.before or 0)
        if asked and asked.traits & BITS["asks"] and asked.speaker != passage.speaker and passage.kind == "message":
            terms += asked.terms
        shares = [share for term, share in self._shares.items() if term in terms]
        return max(sum(shares), min(len(shares) / 6, 0.5))

    def shares_words(self, passage: Passage) -> bool:
        return not passage.traits & HOLLOW and self.share(passage) >= 0.2

    def searched_for(self, ranked: Sequence[Ranked], least_similarity: float) -> list[Ranked]:
        """A search is generous. It leaves out small talk, and finds nothing only if nothing comes near."""
        least = least_similarity - HELPED_BY_WORDS
        if (
            self._query.periods
            or self._linked
            or self._matched
            or any((one.similarity or 0) >= least for one in ranked)
        ):
            return [one for one in ranked if not one.passage.traits & BITS["empty"] or self.share(one.passage)]
        return []

    def bears(self, one: Ranked, least_similarity: float) -> bool:
        passage = one.passage
        if passage.traits & HOLLOW:
            return False
        dated = any(since <= passage.time < until for since, until in self._query.periods)
        if self._linked.get(passage.event, 0) >= 1 or (dated and "past" in self._query.wants):
            return True
        if one.similarity is None:
            return self.shares_words(passage)
        share = self.share(passage)
        return share >= 0.6 or one.similarity >= least_similarity - HELPED_BY_WORDS * (share >= 0.2)


def leading(ranked: Sequence[Ranked]) -> list[Ranked]:
    best = max((one.score for one in ranked), default=0)
    return [one for one in ranked if one.score >= best - BEHIND]
