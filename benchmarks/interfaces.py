"""Times each route, slash command and program command, on homes of several sizes, and lists them slowest first."""

import argparse
import asyncio
import itertools
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
import psutil
import uvloop
from recall_scale import build_now, sentences

sys.path.insert(0, str(Path(__file__).parents[1]))

from memory.discovery import submodules
from server.runtime import open_assistant
from tests.kit.app import OwnProcess
from tests.kit.model import Model

ROUTES = "/health /threads /threads/t1 /approvals /schedules /objectives /usage /metrics /imports /v1/models"
COMMANDS = (
    "/help /status /new /context /usage /config /pending /approvals /notes /recall /core_memory /goal /memory_status"
    " /memory_audit /ingest /schedules /jobs /skills /agents /contacts"
)
PROGRAMS = (["--help"], ["token"], ["config"], ["ask", "hello"], ["doctor"])


async def timed(action, times=5):
    seconds = []
    while len(seconds) < times and sum(seconds) < 3:
        begun = time.perf_counter()
        await action()
        seconds.append(time.perf_counter() - begun)
    return median(seconds) * 1000


async def measure(app):
    words, numbers = iter(sentences(np.random.default_rng(3), 200, 6)), itertools.count()

    async def run(*arguments):
        assert (await app.run(*arguments))[0] == 0, arguments

    async def get(path):
        (await app.http.get(path)).raise_for_status()

    async def start():
        await app.start()
        await app.say("hi")

    async def backup():
        await run("backup", archive := app.folder / f"backup{next(numbers)}")
        archive.unlink()

    del app.variables["EMBEDDING_MODEL"]
    app.http.timeout = 600
    times = {"start to first reply": await timed(start, 1)}
    await app.found("anything")
    await asyncio.sleep(10)  # the vectors load
    chat = {"model": "famulus", "messages": [{"role": "user", "content": "hello"}]}
    actions = {
        "POST /message": lambda: app.say(next(words), f"new{next(numbers)}"),
        "POST /message, 1 MB": lambda: app.say((next(words) + " ") * 20_000, f"new{next(numbers)}"),
        "POST /v1/chat/completions": lambda: app.post("/v1/chat/completions", **chat),
        "GET /memory/search": lambda: app.found(next(words)),
        **{f"GET {path}": lambda path=path: get(path) for path in ROUTES.split()},
        **{name: lambda name=name: app.say(name) for name in COMMANDS.split()},
        "/remember TEXT": lambda: app.say(f"/remember {next(words)}"),
        "/remind": lambda: app.say("/remind in 2h stretch"),
        **{f"famulus {' '.join(each)}": lambda each=each: run(*each) for each in PROGRAMS},
        "POST /memory/forget": lambda: app.post("/memory/forget", text=next(words), confirm=True),
        "famulus backup": backup,
    }
    times |= {name: await timed(action) for name, action in actions.items()}
    times["(RSS, MB)"] = psutil.Process(app.process.pid).memory_info().rss / 1e6
    await app.stop()
    times["famulus ask, with no server"] = await timed(lambda: run("ask", "hello"), 3)
    async with open_assistant(variables=app.variables) as assistant:
        times["Python `ask`"] = await timed(lambda: assistant.ask(next(words), f"new{next(numbers)}"))
    return times


def build(path, size):
    submodules("agent.tables")
    build_now(path, size)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[0, 100_000, 1_000_000], help="numbers of events")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the databases for the next run")
    options, columns = parser.parse_args(), {}
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as folder:
            async with Model() as model:
                app = OwnProcess(Path(folder), model)
                app.home.mkdir()
                if size:
                    if not (built := (options.keep or app.folder) / f"{size}.db").exists():
                        with ProcessPoolExecutor(1) as pool:
                            pool.submit(build, built, size).result()
                    shutil.copy(built, app.home / "famulus.db")
                try:
                    columns[size] = await measure(app)
                finally:
                    await app.stop()
    print("| Median, ms |", " | ".join(f"{size:,} events" for size in columns), "|\n|" + "---|" * (len(columns) + 1))
    for name in sorted(last := columns[options.sizes[-1]], key=last.get, reverse=True):
        print(f"| {name} |", " | ".join(f"{column[name]:,.0f}" for column in columns.values()), "|")


if __name__ == "__main__":
    uvloop.run(main())
