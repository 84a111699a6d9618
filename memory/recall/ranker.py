"""Scores candidates with a linear model. benchmarks/fit_recall.py fits its weights."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from memory.events import Kind
from memory.recall.candidates import Candidates
from memory.recall.features import DAY, Features
from memory.recall.query import Query
from memory.recall.selection import Ranked

WEIGHTS = Path(__file__).with_name("weights.json")
# Labelled conversations show nothing of these, so they are set by judgement. 0.7 doubles the odds.
KEPT, LINKED, RECENT = 1.5, 1.5, 0.7
RECENT_DAYS = 14


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS.read_text()))


def rank(query: Query, candidates: Candidates) -> list[Ranked]:
    """A score is the logarithm of the odds that the passage is what was asked for, give or take a constant."""
    rows, features = candidates.passages, Features(query, candidates)
    weights = _weights()["words" if features.similarity is None else "meaning"]
    scores = np.einsum("i,ij", [weights[name] for name in features.columns], np.array([*features.columns.values()]))
    scores += [
        KEPT * (row.kind in (Kind.FACT, Kind.NOTE))
        + LINKED * candidates.linked.get(row.event, 0)
        + RECENT / (1 + abs(query.now - row.time) / (RECENT_DAYS * DAY))
        for row in rows
    ]
    return list(map(Ranked, scores.tolist(), rows, features.similarity or [None] * len(rows)))
