"""Scores candidates with a linear model. benchmarks/fit_recall.py fits its weights."""

import json
from functools import cache
from operator import mul
from pathlib import Path

from memory.recall.candidates import Candidates
from memory.recall.features import Features, Meanings
from memory.recall.query import Query

WEIGHTS = Path(__file__).with_name("weights.json")


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS.read_text()))


def rank(query: Query, candidates: Candidates, meanings: Meanings | None) -> list[float]:
    """A score is the logarithm of the odds that the passage is what was asked for, give or take a constant."""
    columns = Features(query, candidates, meanings).columns
    fitted = _weights()["meaning" if "meaning" in columns else "words"]
    weights = [fitted[name] for name in columns]
    return [sum(map(mul, weights, row)) for row in zip(*columns.values(), strict=True)]
