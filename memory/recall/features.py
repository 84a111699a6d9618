"""Describes each candidate by numbers that mean the same in any history. Only vectors need numpy."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from operator import mul, or_
from statistics import median
from typing import TypeVar

from memory.events import Kind
from memory.recall.candidates import Candidates, Passage
from memory.recall.query import Query, prefix
from memory.recall.terms import terms
from memory.recall.traits import BITS
from memory.recall.vocabulary import ASSISTANTS

Number = TypeVar("Number", int, float)
Column = list[float]
Meanings = Callable[[bytes, "Features"], dict[str, Column]]
DAY = 86400
USUAL_CHARS = 160


class Features:
    def __init__(self, query: Query, candidates: Candidates, meanings: Meanings | None) -> None:
        self.query, self.candidates = query, candidates
        self.rows = rows = candidates.passages
        self.size = size = len(rows)
        places = {row.id: place for place, row in enumerate(rows)}
        # A missing neighbour points at one more row, of zeros.
        before = [places.get(row.before or 0, size) for row in rows]
        after = [places.get(row.after or 0, size) for row in rows]
        self.steps = {"-1": before, "+1": after}
        self.steps |= {"-2": self._at("-1", before, size), "+2": self._at("+1", after, size)}
        sittings: dict[tuple[str, float], int] = {}
        self.sitting = [sittings.setdefault((row.thread, row.time // DAY), len(sittings)) for row in rows]
        self.chars = [row.stop - row.start for row in rows]
        self.names = {speaker: terms(speaker) for speaker in {row.speaker for row in rows}}
        self.columns: dict[str, Column] = {}  # one that would be all zeros may be left out
        self._priors()
        self._words()
        self._dates()
        if query.vector and meanings and (found := meanings(query.vector, self)):
            self.columns |= found
            self._in_context("meaning")

    def _at(self, step: str, column: Sequence[Number], missing: int = 0) -> list[Number]:
        padded = list(column)
        padded.append(missing)
        return [padded[place] for place in self.steps[step]]

    def _of_sitting(self, column: Sequence[Number], join: Callable[[Number, Number], Number]) -> list[Number]:
        joined: list[Number] = [0] * self.size
        for sitting, value in zip(self.sitting, column, strict=True):
            if value > 0:
                joined[sitting] = join(joined[sitting], value)
        return [joined[sitting] for sitting in self.sitting]

    def _in_context(self, name: str) -> None:
        columns, own = self.columns, self.columns[name]
        columns |= {f"{name}{step}": self._at(step, own) for step in self.steps}
        columns[f"{name} answered"] = _times(columns[f"{name}-1"], columns["answers"])
        columns[f"{name} asked"] = _times(own, columns["asks"])
        columns[f"{name} of sitting"] = self._of_sitting(own, max)

    def _priors(self) -> None:
        columns, rows = self.columns, self.rows
        held = [row.traits for row in rows]
        columns |= {name: [1.0 if own & bit else 0.0 for own in held] for name, bit in BITS.items() if name != "empty"}
        columns |= {
            "length": [math.log(min(max(chars, 20), 400) / USUAL_CHARS) for chars in self.chars],
            "answers": self._at("-1", columns["asks"]),
            "opens": [row.before is None for row in rows],
            "speaker": self._speaker(),
            "novel": _novelty(rows),
            "follows": [place < self.size for place in self.steps["-1"]],
        }
        for want, trait in (("when", "past"), ("when", "timely"), ("count", "number"), ("name", "name")):
            if want in self.query.wants:
                columns[f"wanted {trait}"] = columns[trait]

    def _speaker(self) -> Column:
        """Whether the question is about the one who spoke: by name, as "I", or as "you"."""
        asked, wants, rows = self.query.terms, self.query.wants, self.rows
        named = {speaker for speaker, name in self.names.items() if name and name[0] in asked}
        if named - ASSISTANTS:
            names, to_them = [f" {self.names[each][0]} " for each in named], BITS["addresses"] | BITS["second_person"]
            about = (not row.traits & to_them and any(name in row.terms for name in names) for row in rows)
            return [1 if row.speaker in named else 0.9 * told for row, told in zip(rows, about, strict=True)]
        person = 0.7 if "own" in wants and "yours" not in wants else 0.3
        assistants, reply = {speaker for speaker in self.names if speaker.lower() in ASSISTANTS}, Kind.REPLY
        return [0.5 * ("yours" in wants) if row.kind == reply or row.speaker in assistants else person for row in rows]

    def _rarities(self) -> Column:
        """Of the query's terms, adding up to 1."""
        speakers, total = {name[0] for name in self.names.values() if name}, self.candidates.total
        rarities = [
            math.log1p(total / (count + 0.5)) * (0.1 if term in speakers else 1) if count else 0
            for term, count in zip(self.query.terms, self.candidates.counts, strict=True)
        ]
        return [rarity / (sum(rarities) or 1) for rarity in rarities]

    def _words(self) -> None:
        asked, rarities = self.query.terms, self._rarities()
        texts = [row.terms for row in self.rows]
        own = [0] * self.size  # a bit for each of the query's terms that the passage has, or has kin of
        bm25, usual = [0.0] * self.size, median(self.chars) + 1
        for bit, (term, rarity) in enumerate(zip(asked, rarities, strict=True)):
            begun = f" {prefix(term) or term}" if len(term) > 3 else f" {term} "
            for place in [place for place, text in enumerate(texts) if begun in text]:
                own[place] |= 1 << bit
                times = texts[place].count(f" {term} ")
                bm25[place] += rarity * times * 2.2 / (times + 1.2 * (0.6 + 0.4 * self.chars[place] / usual))

        @cache
        def share(bits: int) -> float:
            return sum(rarity for bit, rarity in enumerate(rarities) if bits >> bit & 1)

        previous, following, earlier, later = (self._at(step, own) for step in ("-1", "+1", "-2", "+2"))
        with_previous = [*map(or_, own, previous)]
        near = [*map(or_, with_previous, following)]
        shares = [*map(share, own)]
        wide = [*map(share, map(or_, near, map(or_, earlier, later)))]
        # A topic is stated where it first comes up, and only referred to afterwards.
        fresh = (bits & ~seen for bits, seen in zip(own, map(or_, previous, earlier), strict=True))
        pairs = [f" {first} {second} " for first, second in pairwise(asked)]
        self.columns |= {
            "words": _of_best(shares),
            "bm25": _of_best(bm25),
            "share": shares,
            "with previous": _of_best([*map(share, with_previous)]),
            "window": _of_best([*map(share, near)]),
            "wide window": _of_best(wide),
            "wide share": wide,
            "sitting": _of_best([*map(share, self._of_sitting(own, or_))]),
            "introduces": _of_best([*map(share, fresh)]),
            "phrase": [
                bits.bit_count() > 1 and any(pair in text for pair in pairs)
                for bits, text in zip(own, texts, strict=True)
            ],
        }
        self._in_context("words")

    def _dates(self) -> None:
        during, soon = [0.0] * self.size, [0.0] * self.size
        for since, until in self.query.periods:
            for place, row in enumerate(self.rows):
                if row.time >= until:
                    soon[place] = max(soon[place], math.exp((until - row.time) / (7 * DAY)))
                elif row.time >= since:
                    during[place] = 1
        if self.query.periods:
            self.columns |= {"during": during, "soon after": soon, "told after": _times(soon, self.columns["past"])}


def _novelty(rows: list[Passage]) -> Column:
    """The share of each one's terms that no earlier candidate has."""
    seen: set[str] = set()
    shares = []
    for row in rows:
        own, before = row.terms.split(), len(seen)
        seen.update(own)
        shares.append((len(seen) - before) / (len(own) + 2))
    return shares


def _times(one: Column, other: Column) -> Column:
    return [*map(mul, one, other)]


def _of_best(column: Column) -> Column:
    best = max(*column, 1e-6)
    return [value / best for value in column]
