"""Measures evidence recall with the shipped weights, for a search and for the automatic recall of a turn.

    python benchmarks/recall.py DATA.json [--model NAME|off] [--postgres]

DATA is a list of {"turns": [{"conversation", "speaker", "time", "text"}], "questions": [{"question", "category",
"evidence": [turn indexes]}]}. Evidence recall is the share of a question's evidence that is returned within a budget.
"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import mean

sys.path.insert(0, str(Path(__file__).parents[1]))

from memory.events import OWNER, Event, Kind
from memory.log import Log
from memory.postgres import open_postgres
from memory.recall import Recall, RecallSettings
from memory.recall.download import fetch
from memory.recall.local_model import Model
from memory.recall.model_files import on_disk
from memory.secrets import Secrets
from memory.sqlite import open_sqlite
from tests.kit.postgres import Postgres

MODEL = "Xenova/all-MiniLM-L6-v2"
SEARCH_CHARS, AUTOMATIC_CHARS = 4000, 2000
OFF_TOPIC = (
    "Convert 30 miles to kilometres",
    "Write a regular expression for a postcode",
    "What is the capital of Mongolia?",
    "Explain how a heat pump works",
    "Set a reminder to renew the insurance",
    "Why does my build fail with a linker error?",
    "Translate 'good luck' into Polish",
    "How do I get a stain out of a shirt?",
)


async def open_embedder(name, _):
    model = Model(*(on_disk(name, os.environ) or fetch(name)))
    return partial(asyncio.to_thread, lambda texts: [*map(model.embed, texts)])


def recall_over(database, model):
    settings = RecallSettings(automatic_chars=AUTOMATIC_CHARS, embedding_model=model, least_similarity=0.42)
    return Recall(database, settings, UTC, open_embedder)


@asynccontextmanager
async def indexed(conversation, model, postgres=None):
    """Yields a database whose event N + 1 is turn N, and recall over it."""
    with tempfile.TemporaryDirectory() as folder:
        database = await (open_postgres(postgres.new_database()) if postgres else open_sqlite(Path(folder) / "db"))
        log, recall = Log(database, Secrets()), recall_over(database, model)

        def store(connection):
            for turn in conversation["turns"]:
                said = {"speaker": turn["speaker"], "time": datetime.fromisoformat(turn["time"]).timestamp()}
                log.add(connection, Event(turn["conversation"], Kind.MESSAGE, turn["text"], OWNER, False, **said))

        try:
            await database.write(store)
            await recall.catch_up()
            yield database, recall
        finally:
            await database.close()


def report(name, scores):
    figures = [f"category {key}: {mean(scores[key]):.3f} ({len(scores[key])})" for key in sorted(scores)]
    print(f"{name}: {mean(score for each in scores.values() for score in each):.3f};", "; ".join(figures))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--postgres", action="store_true", help="on a scratch server, found as the tests find it")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        await measure(arguments, stack.enter_context(Postgres()) if arguments.postgres else None)


async def measure(arguments, postgres):
    scores, sizes = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for conversation in json.loads(arguments.data.read_text()):
        async with indexed(conversation, arguments.model, postgres) as (_, recall):
            search = partial(recall.search, audience=OWNER, max_chars=SEARCH_CHARS, untrusted=False)
            automatic = partial(recall.relevant, audience=OWNER, max_chars=AUTOMATIC_CHARS, untrusted=False, known=())
            for item in conversation["questions"]:
                for name, find in (("search", search), ("automatic recall", automatic)):
                    found = {hit.event.id - 1 for hit in (await find(item["question"])).hits}
                    scores[name][item.get("category", 0)].append(mean(turn in found for turn in item["evidence"]))
                    sizes[name].append(len(found))
            sizes["automatic recall, off topic"] += [len((await automatic(message)).hits) for message in OFF_TOPIC]
    for name, by_category in scores.items():
        report(name, by_category)
    for name, counts in sizes.items():
        print(f"{name}: {mean(counts):.2f} passages")


if __name__ == "__main__":
    asyncio.run(main())
