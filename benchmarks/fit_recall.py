"""Fits the ranker's weights to labelled conversations, and reports evidence recall on each one left out of the fit.

    python benchmarks/fit_recall.py DATA.json [--write]

DATA is a list of {"turns": [{"conversation", "speaker", "time", "text"}], "questions": [{"question", "category",
"evidence": [turn indexes]}]}. Evidence recall is the share of a question's evidence returned within 4,000 characters.
"""

import argparse
import asyncio
import json
import sys
import tempfile
from collections import defaultdict
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from memory.events import OWNER, Event, Kind
from memory.log import Log
from memory.recall.candidates import DEEP, gather, likely_speakers
from memory.recall.codes import Codes, quantise
from memory.recall.download import fetch
from memory.recall.features import Features
from memory.recall.local_model import Model
from memory.recall.query import Query, Scope
from memory.recall.ranker import WEIGHTS
from memory.recall.selection import Ranked, pack
from memory.secrets import Secrets
from memory.sqlite import open_sqlite
from memory.tables.search import passages

MODEL = "Xenova/all-MiniLM-L6-v2"
BUDGET = 4000
SHRINK = 0.001  # the pull of each weight towards zero


async def examples(conversation, model):
    """For each question and each way of searching: its candidates, their features, and the evidence."""
    with tempfile.TemporaryDirectory() as folder:
        database = await open_sqlite(Path(folder) / "db")
        log, codes, found = Log(database, Secrets()), Codes(), defaultdict(list)

        def store(connection):
            for turn in conversation["turns"]:
                when = datetime.fromisoformat(turn["time"]).timestamp()
                event = Event(
                    turn["conversation"], Kind.MESSAGE, turn["text"], OWNER, False, turn["speaker"], time=when
                )
                log.add(connection, event)

        def embed(connection):
            for row in connection.execute(passages.select()).all():
                (vector,) = quantise(model.embed([conversation["turns"][row.event - 1]["text"][row.start : row.stop]]))
                connection.execute(passages.update().where(passages.c.id == row.id).values(vector=vector))
                codes.add([(row.id, OWNER, False, vector)])

        await database.write(store)
        await database.write(embed)
        scope = Scope(OWNER, True, ())
        search = partial(gather, scope=scope, depth=DEEP, nearest=codes.nearest)
        for item in conversation["questions"]:
            query = Query.read(item["question"], datetime.now(UTC))
            text = query.as_asked_by(await database.read(partial(likely_speakers, query=query, scope=scope)))
            evidence = {index + 1 for index in item["evidence"]}
            for way in ("words", "meaning"):
                query.vector = quantise(model.embed([text]))[0] if way == "meaning" else None
                candidates = await database.read(partial(search, query=query))
                columns = Features(query, candidates).columns if candidates.passages else {}
                found[way].append((candidates.passages, columns, evidence, item.get("category", 0)))
        await database.close()
        return found


def fit(cases):
    """Newton's method on the likelihood of the evidence, under a softmax over each question's candidates."""
    names = list(max((columns for _, columns, _, _ in cases), key=len))
    data = []
    for rows, columns, evidence, _ in cases:
        if (gold := np.array([row.event in evidence for row in rows]) / len(evidence)).any():
            data.append((np.column_stack([columns[name] for name in names]), gold))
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


def recall(case, weights):
    rows, columns, evidence, _ = case
    scores = sum((weights[name] * column for name, column in columns.items()), np.zeros(len(rows)))
    return len(evidence & {row.event for row in pack(map(Ranked, scores, rows), BUDGET)}) / len(evidence)


def report(way, folds):
    scores = defaultdict(list)
    for left_out in folds:
        weights = fit([case for fold in folds if fold is not left_out for case in fold])
        for case in left_out:
            scores[case[3]].append(recall(case, weights))
    figures = [f"category {name}: {np.mean(scores[name]):.3f} ({len(scores[name])})" for name in sorted(scores)]
    print(f"{way}: {np.mean(np.concatenate(list(scores.values()))):.3f};", "; ".join(figures))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true", help="fit on all of it and replace the weights")
    arguments = parser.parse_args()
    model = Model(*fetch(MODEL))
    found = [await examples(conversation, model) for conversation in json.loads(arguments.data.read_text())]
    for way in found[0]:
        report(way, [each[way] for each in found])
    if arguments.write:
        weights = {way: fit([case for each in found for case in each[way]]) for way in found[0]}
        WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    asyncio.run(main())
