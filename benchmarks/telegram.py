"""Times Telegram against a stand-in on loopback, with a model that answers at once.

Run it from the project's root: `uv run python -m benchmarks.telegram`.
"""

import asyncio
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

import aiohttp
import uvloop

from tests.kit.app import TOKEN, OwnProcess
from tests.kit.model import Model
from tests.kit.standin import eventually
from tests.kit.telegram import Telegram

TURNS, BACKLOG = 150, 1000


class Timed(Telegram):
    def __init__(self):
        super().__init__()
        self.arrived = asyncio.Event()

    def _deliver(self, fields, **content):
        self.arrival = time.perf_counter()
        self.arrived.set()
        return super()._deliver(fields, **content)


def echo(request):
    return request["messages"][-1]["content"].rsplit("\n", 1)[-1]


async def http_turn(app, session, thread):
    begun, body = time.perf_counter(), {"content": f"Note number {thread}", "thread_id": str(thread)}
    async with session.post(f"{app.url}/message", json=body) as response:
        assert (await response.json())["response"] == body["content"]
    return time.perf_counter() - begun


async def telegram_turn(telegram, topic):
    telegram.arrived.clear()
    begun = time.perf_counter()
    await telegram.write(f"Note number {topic}", topic=topic)
    await telegram.arrived.wait()
    return telegram.arrival - begun


async def start_up(app, session, telegram, variables, numbers, until):
    """Seconds to the first reply over HTTP, and the times of the turns that follow it while `until` is false."""
    begun = time.perf_counter()
    await app.restart(**variables)
    await http_turn(app, session, next(numbers))
    first, turns = time.perf_counter() - begun, []
    while not until(turns):
        turns.append(await http_turn(app, session, next(numbers)))
        await asyncio.sleep(0.02)
    return first, turns, time.perf_counter() - begun


def spread(times):
    return f"{median(times) * 1000:.1f} / {quantiles(times, n=20)[-1] * 1000:.1f} / {max(times) * 1000:.1f}"


async def measure(app, session, telegram):
    numbers, rows = iter(range(1, 10**6)), {}
    await app.start()  # makes the database
    for name, variables, until in (
        ("without Telegram", {}, lambda turns: len(turns) >= 50),
        ("during aiogram's import", telegram.variables, lambda _: telegram.calls["getUpdates"]),
    ):
        first, turns, ready = await start_up(app, session, telegram, variables, numbers, until)
        rows[f"Start to first HTTP reply {name}, s"] = f"{first:.2f}"
        rows[f"HTTP turn {name}, p50 / p95 / max ms"] = spread(turns)
    rows["Start to first poll, s"] = f"{ready:.2f}"

    over_http, over_telegram = [], []
    for _ in range(TURNS):  # each on a fresh thread, and in turn, so that both meet the same memory
        over_http.append(await http_turn(app, session, next(numbers)))
        await asyncio.sleep(0.02)
        over_telegram.append(await telegram_turn(telegram, next(numbers)))
        await asyncio.sleep(0.02)
    rows["HTTP turn, p50 / p95 / max ms"] = spread(over_http)
    rows["Update to send, p50 / p95 / max ms"] = spread(over_telegram)
    rows["Update to send over HTTP turn, p50"] = f"{median(over_telegram) / median(over_http):.2f}"

    await asyncio.sleep(1)
    telegram.sent.clear()
    wanted = Counter(f"Backlog {number}" for number in range(BACKLOG))
    begun = time.perf_counter()
    for text in wanted:
        await telegram.write(text, topic=next(numbers))
    await eventually(lambda: len(telegram.sent) >= BACKLOG, 120)
    rows[f"Backlog of {BACKLOG:,} updates, s"] = f"{telegram.arrival - begun:.1f}"
    await asyncio.sleep(2)
    got = Counter(telegram.received())
    rows["Lost / doubled"] = f"{(wanted - got).total()} / {(got - wanted).total()}"
    return rows


async def main():
    with tempfile.TemporaryDirectory() as folder:
        async with (
            Model() as model,
            Timed() as telegram,
            aiohttp.ClientSession(headers={"Authorization": f"Bearer {TOKEN}"}) as session,
        ):
            model.default, app = echo, OwnProcess(Path(folder), model)
            try:
                rows = await measure(app, session, telegram)
            finally:
                await app.stop()
                await app.http.aclose()
    print("| | |\n|---|---|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")


if __name__ == "__main__":
    uvloop.run(main())
