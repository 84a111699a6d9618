"""Describes each candidate by numbers that mean the same in any history."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.events import Kind
from memory.recall.candidates import Candidates, Passage
from memory.recall.query import Query, prefix
from memory.recall.terms import terms
from memory.recall.traits import BITS
from memory.recall.vocabulary import ASSISTANTS

Column = NDArray[Any]
DAY = 86400
USUAL_CHARS = 160


class Features:
    def __init__(self, query: Query, candidates: Candidates) -> None:
        self.query, self.candidates = query, candidates
        self.rows = rows = candidates.passages
        self.size = size = len(rows)
        places = {row.id: place for place, row in enumerate(rows)}
        # A missing neighbour points at one more row, of zeros.
        before = np.array([*(places.get(row.before or 0, size) for row in rows), size])
        after = np.array([*(places.get(row.after or 0, size) for row in rows), size])
        self.steps = {"-1": before[:-1], "+1": after[:-1], "-2": before[before[:-1]], "+2": after[after[:-1]]}
        sittings: dict[tuple[str, float], int] = {}
        self.sitting = np.array([sittings.setdefault((row.thread, row.time // DAY), len(sittings)) for row in rows])
        self.chars = np.array([row.stop - row.start for row in rows])
        held = np.array([row.traits for row in rows])
        self.traits = {name: (held & bit > 0) * 1.0 for name, bit in BITS.items()}
        self.names = {speaker: terms(speaker) for speaker in {row.speaker for row in rows}}
        self.columns: dict[str, Column] = {}
        self._priors()
        self._words()
        self._dates()
        if query.vector:
            self._meaning(query.vector)

    def _around(self, column: Column) -> dict[str, Column]:
        padded = np.concatenate([column, np.zeros_like(column[:1])])
        return {name: padded[step] for name, step in self.steps.items()}

    def _best_of_sitting(self, column: Column) -> Column:
        best = np.zeros_like(column)
        np.maximum.at(best, self.sitting, column)
        return best.take(self.sitting, axis=0)

    def _in_context(self, name: str, column: Column) -> None:
        around = self._around(column)
        self.columns |= {name: column, **{f"{name}{step}": near for step, near in around.items()}}
        self.columns[f"{name} answered"] = around["-1"] * self.columns["answers"]
        self.columns[f"{name} asked"] = column * self.traits["asks"]
        self.columns[f"{name} of sitting"] = self._best_of_sitting(column)

    def _priors(self) -> None:
        traits, wants, rows = self.traits, self.query.wants, self.rows
        self.columns |= {name: traits[name] for name in traits if name != "empty"}
        self.columns |= {
            "length": np.log(self.chars.clip(20, 400) / USUAL_CHARS),
            "answers": self._around(traits["asks"])["-1"],
            "opens": np.array([row.before is None for row in rows]) * 1.0,
            "when past": traits["past"] * ("when" in wants),
            "when timely": traits["timely"] * ("when" in wants),
            "count number": traits["number"] * ("count" in wants),
            "who name": traits["name"] * ("name" in wants),
            "speaker": self._speaker(),
            "novel": _novelty(rows),
            "follows": (self.steps["-1"] < self.size) * 1.0,
        }

    def _speaker(self) -> Column:
        """Whether the question is about the one who spoke: by name, as "I", or as "you"."""
        asked, wants = self.query.terms, self.query.wants
        named = {speaker for speaker, name in self.names.items() if name and name[0] in asked}
        if named - ASSISTANTS:
            names = [f" {self.names[speaker][0]} " for speaker in named]
            about = np.array([any(name in row.terms for name in names) for row in self.rows])
            about = about * (1 - self.traits["addresses"]) * (1 - self.traits["second_person"])
            return np.where([row.speaker in named for row in self.rows], 1, 0.9 * about)
        assistant = np.array([_by_assistant(row) for row in self.rows])
        return np.where(assistant, 0.5 * ("yours" in wants), 0.7 if "own" in wants and "yours" not in wants else 0.3)

    def _words(self) -> None:
        asked, rows, candidates = self.query.terms, self.rows, self.candidates
        speakers = {name[0] for name in self.names.values() if name}
        topical = np.array([0.1 if term in speakers else 1.0 for term in asked])
        whole = [f" {term} " for term in asked]
        begun = [f" {prefix(term) or term}" if len(term) > 3 else f" {term} " for term in asked]
        shape = (self.size, len(asked))
        times = np.array([row.terms.count(term) for row in rows for term in whole]).reshape(shape)
        akin = np.array([term in row.terms for row in rows for term in begun]).reshape(shape) * 1.0
        rarity = np.log1p(candidates.total / (np.array(candidates.counts) + 0.5)) * topical
        rarity *= np.array(candidates.counts) > 0
        rarity /= rarity.sum() or 1
        bm25 = times * 2.2 / (times + 1.2 * (0.6 + 0.4 * self.chars[:, None] / np.median(self.chars + 1))) @ rarity
        around = self._around(akin)
        near = np.maximum(akin, np.maximum(around["-1"], around["+1"]))
        wide = np.maximum(near, np.maximum(around["-2"], around["+2"]))
        self._in_context("words", _of_best(akin @ rarity))
        self.columns |= {
            "bm25": _of_best(bm25),
            "share": akin @ rarity,
            "with previous": _of_best(np.maximum(akin, around["-1"]) @ rarity),
            "window": _of_best(near @ rarity),
            "wide window": _of_best(wide @ rarity),
            "wide share": wide @ rarity,
            "sitting": _of_best(self._best_of_sitting(akin) @ rarity),
        }
        pairs = [f" {first} {second} " for first, second in zip(asked, asked[1:], strict=False)]  # noqa: RUF007
        self.columns["phrase"] = np.array([any(pair in row.terms for pair in pairs) for row in rows]) * 1.0
        fresh = np.zeros(self.size)
        if akin.any():  # a topic is stated where it first comes up, and only referred to afterwards
            seen = np.maximum(around["-1"], around["-2"])
            fresh = (akin * (1 - seen)) @ rarity
        self.columns["introduces"] = _of_best(fresh)

    def _dates(self) -> None:
        time = np.array([row.time for row in self.rows])
        during, soon = np.zeros(self.size), np.zeros(self.size)
        for since, until in self.query.periods:
            during = np.maximum(during, (since <= time) & (time < until))
            soon = np.maximum(soon, (time >= until) * np.exp(-np.abs(time - until) / (7 * DAY)))
        self.columns |= {"during": during, "soon after": soon, "told after": soon * self.traits["past"]}

    def _meaning(self, vector: bytes) -> None:
        embedded = np.array([len(row.vector or b"") == len(vector) for row in self.rows])
        if not embedded.any():
            return
        blank = bytes(len(vector))
        joined = b"".join(
            row.vector if row.vector and has else blank for row, has in zip(self.rows, embedded, strict=True)
        )
        vectors = _unit(np.frombuffer(joined, np.int8).reshape(self.size, -1).astype(np.float32))
        asked = _unit(np.frombuffer(vector, np.int8).astype(np.float32))

        def scaled(column: Column) -> Column:
            """From 0 for a middling candidate to 1 for the best. One with no vector yet is judged by its words."""
            middle = np.median(column[embedded]) if embedded.sum() > 20 else 0
            return np.where(embedded, _of_best(column - middle).clip(-1), self.columns["share"])

        self._in_context("meaning", scaled(vectors @ asked))
        centred = _unit(vectors - vectors[embedded].mean(axis=0)) if embedded.sum() > 20 else vectors
        self.columns["distinct meaning"] = scaled(centred @ asked)
        padded = np.concatenate([centred, np.zeros_like(centred[:1])])
        window = centred + 0.7 * padded[self.steps["-1"]] + 0.5 * padded[self.steps["+1"]]
        self.columns["window meaning"] = scaled(_unit(window) @ asked)


def _novelty(rows: list[Passage]) -> Column:
    """The share of each one's terms that no earlier candidate has."""
    seen: set[str] = set()
    shares = []
    for row in rows:
        own, before = row.terms.split(), len(seen)
        seen.update(own)
        shares.append((len(seen) - before) / (len(own) + 2))
    return np.array(shares)


def _by_assistant(row: Passage) -> bool:
    return row.kind == Kind.REPLY or row.speaker.lower() in ASSISTANTS


def _of_best(column: Column) -> Column:
    return column / max(float(column.max()), 1e-6)


def _unit(vectors: Column) -> Column:
    lengths: Column = np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None]
    return vectors / (lengths + 1e-9)
