"""Several processes on one real PostgreSQL: their throughput, and what kills, a pause and a database crash cost."""

import argparse
import asyncio
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import psycopg
import uvloop

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.kit.app import OwnProcess
from tests.kit.model import Model
from tests.kit.postgres import MISSING, Postgres, programs

THREADS = 32


class Echo(Model):
    """Answers with the numbers of the messages that it is answering, and keeps no requests."""

    def __init__(self):
        super().__init__()
        self.default = self._echo

    def _echo(self, request):
        self.requests.clear()
        return "answers " + " ".join(re.findall(r"^message (\d+)$", request["messages"][-1]["content"], re.MULTILINE))


async def start(folder, model, url, count):
    return [await OwnProcess(folder / f"machine{n}", model, url).start() for n in range(count)]


async def converse(machines, thread, numbers, waits):
    """A client that sends each message to any machine, and sends it again under its key until it is answered."""
    for number in numbers:
        begun, body = time.monotonic(), {"content": f"message {number}", "thread_id": thread}
        while True:
            with suppress(httpx.HTTPError):
                post = random.choice(machines).http.post
                if (await post("/message", json=body, headers={"Idempotency-Key": str(number)}, timeout=1)).is_success:
                    break
            await asyncio.sleep(0.05)
        waits.append(time.monotonic() - begun)


def load(machines, messages, waits):
    return asyncio.gather(*(converse(machines, f"t{n}", range(n, messages, THREADS), waits) for n in range(THREADS)))


async def throughput(folder, model, server, count):
    machines = await start(folder, model, server.new_database(), count)
    psutil.cpu_percent()
    begun = time.monotonic()
    await load(machines, 640, [])
    rate = 640 / (time.monotonic() - begun)
    print(f"{count} processes: {rate:.0f} turns a second, at {psutil.cpu_percent():.0f}% of all cores")
    await asyncio.gather(*(machine.stop() for machine in machines))


async def faults(folder, model, server, messages):
    url, waits, done = server.new_database(), [], Counter()
    machines = await start(folder, model, url, 3)
    traffic = load(machines, messages, waits)
    while not traffic.done():
        await asyncio.wait([traffic], timeout=random.uniform(8, 14))
        machine, share = random.choice(machines), len(waits) / messages
        if share > 0.6 and not done["database crashes"]:
            await asyncio.to_thread(server.crash)
            await asyncio.to_thread(server.start)
            done["database crashes"] += 1
        elif share > 0.3 and not done["pauses of 15 s"]:
            machine.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(15)
            machine.process.send_signal(signal.SIGCONT)
            done["pauses of 15 s"] += 1
        elif not traffic.done():
            await machine.restart()
            done["kills"] += 1
    await asyncio.gather(*(machine.stop() for machine in machines))
    with psycopg.connect(url) as connection:
        rows = connection.execute("SELECT thread, text FROM events WHERE kind = 'reply' ORDER BY id").fetchall()
    answered = [
        (thread, int(number))
        for thread, text in rows
        for number in re.findall(r"\d+", text)
        if text.startswith("answers")
    ]
    times = Counter(number for _, number in answered)
    by_thread = [[number for thread, number in answered if thread == f"t{n}"] for n in range(THREADS)]
    print(f"{messages} messages through {dict(done)}:")
    print(f"lost {messages - len(times)}, answered twice {sum(count > 1 for count in times.values())},", end=" ")
    print(f"threads out of order {sum(each != sorted(each) for each in by_thread)}, longest wait {max(waits):.1f} s")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--faults-only", action="store_true")
    options = parser.parse_args()
    assert programs(), MISSING
    random.seed(1)
    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as scratch:
        async with Echo() as model:
            for count in () if options.faults_only else (1, 2, 3):
                await throughput(Path(tempfile.mkdtemp(dir=scratch)), model, server, count)
            await faults(Path(scratch), model, server, options.messages)


if __name__ == "__main__":
    uvloop.run(main())
