"""The features that come from vectors."""

from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memory.recall.features import Column, Features

CROWD = 20  # with more candidates than this, what they have in common says nothing


def meanings(vector: bytes, features: Features) -> dict[str, Column]:
    """Nothing, if no candidate has a vector of this model."""
    held = [row.vector if row.vector and len(row.vector) == len(vector) else None for row in features.rows]
    if not (embedded := np.array([each is not None for each in held])).any():
        return {}
    blank, crowded = bytes(len(vector)), embedded.sum() > CROWD
    joined = b"".join(each or blank for each in (*held, None))  # the last row stands for a missing neighbour
    padded = np.frombuffer(joined, np.int8).reshape(features.size + 1, -1).astype(np.float32)
    vectors = padded[:-1]
    asked = np.frombuffer(vector, np.int8).astype(np.float32)
    asked /= _lengths(asked)

    def scaled(cosines: NDArray[Any]) -> Column:
        """From 0 for a middling candidate to 1 for the best. One with no vector yet is judged by its words."""
        above = cosines - (median(cosines[embedded].tolist()) if crowded else 0)
        return list(np.where(embedded, (above / max(above.max(), 1e-6)).clip(-1), features.columns["share"]).tolist())

    vectors /= _lengths(vectors)[:, None]
    plain = scaled(np.einsum("ij,j", vectors, asked))
    if crowded:
        vectors -= vectors.sum(axis=0) / np.float32(embedded.sum())
        vectors /= _lengths(vectors)[:, None]
    window, following = padded[features.steps["-1"]], padded[features.steps["+1"]]
    window *= 0.7  # in place, since a new array of this size costs more than its sums
    following *= 0.5
    window += vectors
    window += following
    return {
        "meaning": plain,
        "distinct meaning": scaled(np.einsum("ij,j", vectors, asked)),
        "window meaning": scaled(np.einsum("ij,j", window, asked) / _lengths(window)),
    }


def _lengths(vectors: NDArray[Any]) -> NDArray[Any]:
    lengths: NDArray[Any] = np.sqrt(np.einsum("...i,...i", vectors, vectors)) + 1e-9
    return lengths
