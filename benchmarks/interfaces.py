"""Times everything that users call, on homes of several sizes, and lists it slowest first."""

import argparse
import asyncio
import itertools
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
import pexpect
import psutil
import uvloop
from exports import SOURCES
from recall_scale import build_now, sentences

sys.path.insert(0, str(Path(__file__).parents[1]))

from memory.discovery import submodules
from server.runtime import open_assistant
from tests.kit.agentmail import AgentMail
from tests.kit.app import ROOT, OwnProcess
from tests.kit.model import Model
from tests.kit.sendblue import Sendblue
from tests.kit.standin import eventually
from tests.kit.telegram import Telegram

OWNER_EMAIL = "me@owner.example"
ROUTES = "/health /threads /threads/t1 /approvals /schedules /objectives /usage /metrics /imports /v1/models"
COMMANDS = (
    "/help /status /new /context /usage /config /pending /approvals /notes /recall /core_memory /goal /memory_status"
    " /memory_audit /ingest /schedules /jobs /skills /agents /contacts"
)
PROGRAMS = (["--help"], ["token"], ["config"], ["ask", "hello"], ["doctor"])


async def timed(action, times=5, pause=0):
    """`pause` keeps a channel's rate limit out of the figure."""
    seconds = []
    while len(seconds) < times and sum(seconds) < 3:
        await asyncio.sleep(pause)
        begun = time.perf_counter()
        await action()
        seconds.append(time.perf_counter() - begun)
    return median(seconds) * 1000


async def each_timed(actions, times=5, pause=0):
    return {name: await timed(action, times, pause) for name, action in actions.items()}


class Timings:
    """Each group of interfaces is a method that returns its medians by name."""

    def __init__(self, app):
        self.app, self.numbers = app, itertools.count()
        self.words = iter(sentences(np.random.default_rng(3), 400, 6))

    async def all(self):
        app = self.app
        del app.variables["EMBEDDING_MODEL"]
        app.variables |= {"OWNER_EMAIL": OWNER_EMAIL, "PROMPT_TOOLKIT_NO_CPR": "1"}
        app.http.timeout = 600
        times = {"start to first reply": await timed(self.start, 1)}
        await self.warm()
        for group in (self.routes, self.commands, self.terminal, self.imports, self.forgetting):
            times |= await group()
        times["(RSS, MB)"] = psutil.Process(app.process.pid).memory_info().rss / 1e6
        times |= await self.archives()
        await app.stop()
        return times | await self.alone() | await self.channels()

    async def start(self):
        await self.app.start()
        await self.app.say("hi")

    async def warm(self):
        await self.app.found("anything")
        await asyncio.sleep(10)  # the vectors load

    async def run(self, *arguments):
        status, _, errors = await self.app.run(*arguments)
        assert status == 0, (arguments, errors)

    def thread(self):
        return f"new{next(self.numbers)}"

    async def routes(self):
        app, words = self.app, self.words

        async def get(path):
            (await app.http.get(path)).raise_for_status()

        chat = {"model": "famulus", "messages": [{"role": "user", "content": "hello"}]}
        return await each_timed(
            {
                "POST /message": lambda: app.say(next(words), self.thread()),
                "POST /message, 1 MB": lambda: app.say((next(words) + " ") * 20_000, self.thread()),
                "POST /v1/chat/completions": lambda: app.post("/v1/chat/completions", **chat),
                "GET /memory/search": lambda: app.found(next(words)),
                **{f"GET {path}": partial(get, path) for path in ROUTES.split()},
            }
        )

    async def commands(self):
        return await each_timed(
            {
                **{name: partial(self.app.say, name) for name in COMMANDS.split()},
                "/remember TEXT": lambda: self.app.say(f"/remember {next(self.words)}"),
                "/remind": partial(self.app.say, "/remind in 2h stretch"),
                **{f"famulus {' '.join(each)}": partial(self.run, *each) for each in PROGRAMS},
            }
        )

    async def terminal(self):
        begun = time.perf_counter()
        chat = pexpect.spawn(sys.executable, [str(ROOT / "main.py"), "cli"], env=self.app.variables, encoding="utf-8")
        chat.delaybeforesend = None

        async def turn():
            chat.send(f"{next(self.words)}\r")
            await asyncio.to_thread(chat.expect, r"ok\b.*›")

        with chat:
            await asyncio.to_thread(chat.expect, "›")
            return {
                "terminal, to its prompt": (time.perf_counter() - begun) * 1000,
                "terminal, a turn": await timed(turn),
            }

    async def imports(self):
        times = {}
        for kind, write in SOURCES.items():
            (source := self.app.folder / kind).mkdir()
            write(source)
            times[f"famulus import {kind}"] = await timed(partial(self.run, "import", kind, source), 1)
        return times

    async def forgetting(self):
        async def say_and_forget():  # with nothing to erase, the text index would not be rewritten
            await self.app.say(said := next(self.words), self.thread())
            assert (await self.app.post("/memory/forget", text=said, confirm=True))["messages"]

        return {"a message, then POST /memory/forget": await timed(say_and_forget)}

    async def archives(self):
        archive, restored = self.app.folder / "backup", OwnProcess(self.app.folder / "restored", self.app.model)
        steps = {
            "famulus backup": partial(self.run, "backup", archive),
            "famulus restore": partial(Timings(restored).run, "restore", archive),
            "famulus export": partial(self.run, "export", self.app.folder / "export"),
        }
        return await each_timed(steps, 1)

    async def alone(self):
        times = {"famulus ask, with no server": await timed(partial(self.run, "ask", "hello"), 3)}
        async with open_assistant(variables=self.app.variables) as assistant:
            return times | {"Python `ask`": await timed(lambda: assistant.ask(next(self.words), self.thread()))}

    async def channels(self):
        """From the moment that the service has the message to the moment that it has the reply."""

        async def exchange(write, received):
            before = len(received())
            await write(next(self.words))
            while len(received()) == before:
                await asyncio.sleep(0.001)

        async def write_mail(text):
            mail.deliver(OWNER_EMAIL, text)

        async with Telegram() as telegram, AgentMail() as mail, Sendblue() as sms:
            await self.app.start(**telegram.variables | mail.variables | sms.variables)
            await asyncio.gather(telegram.listening(), sms.listening(), eventually(lambda: mail.polls > 1), self.warm())
            lines = {
                "Telegram": (telegram.write, telegram.received),
                "email, polled every 50 ms": (write_mail, lambda: mail.sent),
                "SMS, polled every 30 ms": (sms.write, sms.received),
            }
            times = await each_timed({name: partial(exchange, *line) for name, line in lines.items()}, pause=1.1)
            await self.app.stop()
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
                    columns[size] = await Timings(app).all()
                finally:
                    await app.stop()
    print("| Median, ms |", " | ".join(f"{size:,} events" for size in columns), "|\n|" + "---|" * (len(columns) + 1))
    for name in sorted(last := columns[options.sizes[-1]], key=last.get, reverse=True):
        print(f"| {name} |", " | ".join(f"{column[name]:,.0f}" for column in columns.values()), "|")


if __name__ == "__main__":
    uvloop.run(main())
