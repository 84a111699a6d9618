"""Times the graph's questions over 10,000 entities and 30,000 relationships: `python -m benchmarks.graph`."""

import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial

from sqlalchemy import Connection

from memory.events import OWNER, Event, Kind
from memory.extraction.store import store_links
from memory.graph import Graph
from memory.graph.names import CLEAN
from memory.log import Log
from server.config import Config
from server.runtime import open_runtime

NOTES, LINKS, RUNS = 10_000, 3, 15


def fill(log: Log, connection: Connection) -> None:
    """Low numbers are linked to most, so that there are hubs, as in a real vault."""
    chance = random.Random(1)
    for number in range(NOTES):
        data = {"title": f"Note {number}", "links": [f"Note {int(NOTES * chance.random() ** 3)}" for _ in range(LINKS)]}
        store_links(connection, log.add(connection, Event("vault", Kind.DOCUMENT, "A note.", OWNER, False, data=data)))


async def report(name: str, question: Callable[[], Awaitable[object]]) -> None:
    seconds = []
    for _ in range(RUNS):
        start = time.perf_counter()
        await question()
        seconds.append(time.perf_counter() - start)
    print(f"{name}: median {statistics.median(seconds) * 1000:.1f} ms")


async def main(home: str) -> None:
    variables = {"FAMULUS_HOME": home, "FAMULUS_ENV_FILE": f"{home}/.env", "EMBEDDING_MODEL": "off"}
    async with open_runtime(Config(variables)) as runtime:
        database, start = runtime.assistant.database, time.perf_counter()
        await database.write(partial(fill, runtime.assistant.log))
        print(f"storing the notes and their links: {time.perf_counter() - start:.1f} s")
        graph = Graph(database)
        (hub,) = await graph.top(CLEAN, 1)
        await report("an entity by name", lambda: graph.find("note 77", CLEAN))
        await report("the facts of the largest hub", lambda: graph.facts(hub.id, CLEAN))
        await report("the top 200 and their links", lambda: graph.picture(CLEAN, 200))
        await report("a neighbourhood of 100", lambda: graph.neighbourhood(hub.id, CLEAN))
        await report("how two are related", lambda: graph.paths([NOTES // 2], [NOTES - 1], CLEAN))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(folder))
