"""Whether a passage bears on a message at all. The ranker only orders candidates, however poor they are."""

import math
from collections.abc import Mapping

from memory.events import Kind
from memory.recall.candidates import Candidates, Passage
from memory.recall.query import Query, prefix
from memory.recall.selection import Ranked
from memory.recall.traits import BITS, HOLLOW

SOME_WORDS, MOST_WORDS, ALL_WORDS = 0.2, 0.6, 0.7  # shares of a message's wording
HELPED_BY_WORDS = 0.15  # how much less similar a passage may be if it shares some words too
# On the ranker's scale, where 0.7 doubles the odds. Labelled conversations show nothing of these: they are judgements.
KEPT, LINKED, RECENT, DATED, WORDING, MEANING = 1.5, 1.5, 0.7, 4.0, 6.0, 6.0
BEHIND = 4.0  # how far below the best a memory may be, and still come unasked
RECENT_SECONDS = 14 * 86400
LOOKING_BACK = frozenset({"past", "recap"})
ON_PURPOSE = frozenset({Kind.FACT, Kind.NOTE})


class Bearing:
    def __init__(self, query: Query, candidates: Candidates, cosines: Mapping[int, float | None], least: float) -> None:
        """`least` is the cosine that is enough by itself."""
        self._query, self._candidates, self._cosines, self._least = query, candidates, cosines, least
        self._by_id = {passage.id: passage for passage in candidates.passages}
        rarities = [math.log1p(candidates.total / max(count, 1)) for count in candidates.counts]
        self._shares = [
            (f" {prefix(term)}" if prefix(term) else f" {term} ", rarity)
            for term, rarity in zip(query.terms, rarities, strict=True)
        ]
        self._whole = sum(rarities) or 1

    def bonus(self, passage: Passage) -> float:
        """For what was kept on purpose, is tied to a name in the query, or is recent."""
        return (
            KEPT * (passage.kind in ON_PURPOSE)
            + LINKED * self._candidates.linked.get(passage.event, 0)
            + RECENT / (1 + abs(self._query.now - passage.time) / RECENT_SECONDS)
        )

    def shares_words(self, passage: Passage) -> bool:
        return not passage.traits & HOLLOW and self._share(passage) >= SOME_WORDS

    def has_the_wording(self, passage: Passage) -> bool:
        return self._share(passage) >= ALL_WORDS

    def not_alien(self, passage: Passage) -> bool:
        """A weaker test than `leading`, for passages that the ranker vouches for."""
        cosine = self._cosines.get(passage.id) or 0
        asked = self._by_id.get(passage.before or 0, passage)
        near = cosine >= self._least - HELPED_BY_WORDS or self._share(passage) > 0 or self._share(asked) >= SOME_WORDS
        return (near or self._is_dated(passage)) and not passage.traits & HOLLOW

    def worth_listing(self, passage: Passage) -> bool:
        return not passage.traits & BITS["empty"] or self._share(passage) > 0

    def anything_near(self) -> bool:
        similar = any((cosine or 0) >= self._least - HELPED_BY_WORDS for cosine in self._cosines.values())
        return bool(similar or self._candidates.matched or self._candidates.linked or self._query.periods)

    def leading(self, passages: list[Passage]) -> list[Ranked]:
        """Those that bear on the message and are not far behind the best, each with a rough score."""
        return near_the_best([one for p in passages if not p.traits & HOLLOW and (one := self._judge(p))])

    def _judge(self, passage: Passage) -> Ranked | None:
        share, cosine, dated = self._share(passage), self._cosines.get(passage.id), self._is_dated(passage)
        if cosine is None:
            bears, cosine = share >= SOME_WORDS, max(self._least, share) * bool(self._cosines)
        else:
            bears = share >= MOST_WORDS or cosine >= self._least - HELPED_BY_WORDS * (share >= SOME_WORDS)
        if bears or dated or self._candidates.linked.get(passage.event, 0) >= 1:
            return Ranked(WORDING * share + MEANING * cosine + DATED * dated + self.bonus(passage), passage)
        return None

    def _is_dated(self, passage: Passage) -> bool:
        """Whether it is from the days that the message looks back on."""
        query = self._query
        return any(since <= passage.time < until for since, until in query.periods) and bool(query.wants & LOOKING_BACK)

    def _share(self, passage: Passage) -> float:
        """How much of the wording it has, with the question that it answers. Three words are half."""
        terms, asked = passage.terms, self._by_id.get(passage.before or 0)
        if asked and asked.traits & BITS["asks"] and asked.speaker != passage.speaker and passage.kind == Kind.MESSAGE:
            terms += asked.terms
        shares = [share for term, share in self._shares if term in terms]
        return max(sum(shares) / self._whole, min((len(shares) - 1) / 4, 0.5))


def near_the_best(ranked: list[Ranked]) -> list[Ranked]:
    best = max((one.score for one in ranked), default=0)
    return [one for one in ranked if one.score >= best - BEHIND]
