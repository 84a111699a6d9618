"""Fits the ranker's weights to labelled conversations, and reports evidence recall on each one left out of the fit.

    python benchmarks/fit_recall.py DATA.json [--write]

DATA is as for benchmarks/recall.py.
"""

import argparse
import asyncio
import json
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np
from recall import MODEL, SEARCH_CHARS, indexed, report

from memory.events import OWNER
from memory.recall.candidates import DEEP, gather, likely_speakers
from memory.recall.features import Features
from memory.recall.query import Query, Scope
from memory.recall.ranker import WEIGHTS
from memory.recall.selection import Ranked, pack

SHRINK = 0.001  # the pull of each weight towards zero


async def examples(conversation):
    """For each way of searching and each question: its candidates, their features, and the evidence."""
    found, scope = defaultdict(list), Scope(OWNER, True, ())
    async with indexed(conversation, MODEL) as (database, recall):
        vectors = recall.indexer.vectors
        for item in conversation["questions"]:
            query = Query.read(item["question"], datetime.now(UTC))
            text = query.as_asked_by(await database.read(partial(likely_speakers, query=query, scope=scope)))
            evidence = {index + 1 for index in item["evidence"]}
            for way in ("words", "meaning"):
                query.vector = await vectors.of(text, 60) if way == "meaning" else None
                search = partial(gather, query=query, scope=scope, depth=DEEP, index=vectors.index)
                candidates = await database.read(search)
                columns = Features(query, candidates, vectors.meanings).columns if candidates.passages else {}
                columns = {name: np.array(column, np.float32) for name, column in columns.items()}
                found[way].append((candidates.passages, columns, evidence, item.get("category", 0)))
    return found


def fit(cases):
    """Newton's method on the likelihood of the evidence, under a softmax over each question's candidates."""
    names = sorted({name for _, columns, _, _ in cases for name in columns})
    data = []
    for rows, columns, evidence, _ in cases:
        if (gold := np.array([row.event in evidence for row in rows]) / len(evidence)).any():
            data.append((np.column_stack([columns.get(name, np.zeros(len(rows))) for name in names]), gold))
    weights, pull = np.zeros(len(names)), SHRINK * len(data)
    for step in range(8):
        slope, curve = pull * weights, pull * np.eye(len(names))
        for features, gold in data:
            chance = np.exp((scores := features @ weights) - scores.max())
            chance /= chance.sum()
            centred = features - chance @ features
            slope -= gold @ centred
            curve += gold.sum() * (centred.T * chance) @ centred
        weights -= min(1, 0.2 * (step + 1)) * np.linalg.solve(curve, slope)
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def score(case, weights):
    rows, columns, evidence, _ = case
    scores = sum((weights[name] * column for name, column in columns.items()), np.zeros(len(rows)))
    return len(evidence & {row.event for row in pack(map(Ranked, scores, rows), SEARCH_CHARS)}) / len(evidence)


def left_out_in_turn(folds):
    scores = defaultdict(list)
    for left_out in folds:
        weights = fit([case for fold in folds if fold is not left_out for case in fold])
        for case in left_out:
            scores[case[3]].append(score(case, weights))
    return scores


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="fit on all of it and replace the weights")
    arguments = parser.parse_args()
    found = [await examples(conversation) for conversation in json.loads(arguments.data.read_text())]
    for way in found[0]:
        report(way, left_out_in_turn([each[way] for each in found]))
    if arguments.write:
        weights = {way: fit([case for each in found for case in each[way]]) for way in found[0]}
        WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    asyncio.run(main())
