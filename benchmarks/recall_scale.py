"""Times search over a large synthetic history, and reports the memory that it takes.

    python benchmarks/recall_scale.py [EVENTS] [--keep FILE]

Words follow Zipf's law. The stored vectors are random, so this says nothing of quality; questions are embedded by the
real model. The history is built in another process, and `--keep` saves it for the next run.
"""

import argparse
import asyncio
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from recall import MODEL, recall_over

from memory.events import OWNER
from memory.sqlite import open_sqlite
from server.tuning import tune_process

DIMENSIONS = 384
VOCABULARY, COMMONEST, BATCH, QUESTIONS = 50_000, 30, 20_000, 200  # the commonest ranks are stop words
YEARS = 5 * 365 * 86400


def sentences(chance, count, length):
    letters = np.random.default_rng(0).choice(list("bcdfghklmnprtvz"), (VOCABULARY, 7))
    words = np.array(["".join(word[: 4 + rank % 4]) for rank, word in enumerate(letters)], object)
    odds = 1 / (np.arange(VOCABULARY) + COMMONEST)
    return [" ".join(row) for row in words[chance.choice(VOCABULARY, (count, length), p=odds / odds.sum())]]


async def build(path, size):
    database, chance, now = await open_sqlite(path), np.random.default_rng(1), time.time()
    columns = "thread, kind, text, audience, untrusted, speaker, source, time, data"
    insert = f"INSERT INTO events ({columns}) VALUES (?, 'message', ?, 'owner', ?, ?, 'chat', ?, '{{}}')"
    for start in range(0, size, BATCH):
        texts = enumerate(sentences(chance, min(BATCH, size - start), 12), start)
        rows = [(f"t{n // 40}", text, n % 20 == 0, "AB"[n % 2], now - YEARS * (1 - n / size)) for n, text in texts]
        await database.write(lambda connection, rows=rows: connection.exec_driver_sql(insert, rows).close())
    for statement in (
        f"UPDATE passages SET vector = randomblob({DIMENSIONS}), serial = event",
        f"INSERT INTO embedder VALUES ('{MODEL}', {size})",
    ):
        await database.write(lambda connection, statement=statement: connection.exec_driver_sql(statement).close())
    await database.close()


def build_now(path, size):
    asyncio.run(build(path, size))


async def measure(path):
    database = await open_sqlite(path)
    recall, begun = recall_over(database, MODEL), time.perf_counter()
    await recall.catch_up()
    print(f"{recall.indexer.vectors.index.count():,} vectors loaded in {time.perf_counter() - begun:.1f} s")
    questions = sentences(np.random.default_rng(2), QUESTIONS, 4)
    questions[::2] = [question.capitalize() for question in questions[::2]]  # as if it named someone
    questions[::10] = [f"{question} last month" for question in questions[::10]]
    for name, find, room in (("search", recall.search, 4000), ("automatic recall", recall.relevant, 2000)):
        times, processor = [], time.process_time()
        for question in questions:
            begun = time.perf_counter()
            await find(question, OWNER, room, untrusted=False, known=())
            times.append((time.perf_counter() - begun) * 1000)
        used = (time.process_time() - processor) * 1000 / QUESTIONS
        print(f"{name}: p50 {np.median(times):.1f} ms, p95 {np.percentile(times, 95):.1f} ms, mean CPU {used:.1f} ms")
    print(f"RSS {psutil.Process().memory_info().rss / 1e6:.0f} MB; database {path.stat().st_size / 1e6:.0f} MB")
    await database.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=int, nargs="?", default=100_000)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        file = arguments.keep or Path(folder) / "db"
        if not file.exists():
            with ProcessPoolExecutor(1) as pool:
                pool.submit(build_now, file, arguments.events).result()
        tune_process()  # as the server does
        asyncio.run(measure(file))
