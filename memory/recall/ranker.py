"""Scores candidates with a linear model. benchmarks/fit_recall.py fits its weights."""

import json
from functools import cache
from pathlib import Path

import numpy as np

from memory.recall.candidates import Candidates
from memory.recall.features import Features
from memory.recall.query import Query

WEIGHTS = Path(__file__).with_name("weights.json")


@cache
def _weights() -> dict[str, dict[str, float]]:
    return dict(json.loads(WEIGHTS.read_text()))


def rank(query: Query, candidates: Candidates) -> list[float]:
    """A score is the logarithm of the odds that the passage is what was asked for, give or take a constant."""
    columns = Features(query, candidates).columns
    weights = _weights()["meaning" if "meaning" in columns else "words"]
    return list(np.einsum("i,ij", [weights[name] for name in columns], np.array([*columns.values()])).tolist())
