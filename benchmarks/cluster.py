"""Several processes on one real PostgreSQL: their throughput, and what kills, a pause and a database crash cost."""

import argparse
import asyncio
import random
import re
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import suppress
from itertools import chain, cycle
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
PAUSE = 20  # seconds; longer than a takeover may be, so that waking up cannot pass for one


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
                if (await post("/message", json=body, headers={"Idempotency-Key": str(number)}, timeout=3)).is_success:
                    break
            await asyncio.sleep(0.05)
        waits[thread].append((begun, time.monotonic()))


def load(machines, messages, waits):
    return asyncio.gather(*(converse(machines, f"t{n}", range(n, messages, THREADS), waits) for n in range(THREADS)))


async def throughput(folder, model, server, count):
    machines = await start(folder, model, server.new_database(), count)
    psutil.cpu_percent()
    begun = time.monotonic()
    await load(machines, 640, defaultdict(list))
    rate = 640 / (time.monotonic() - begun)
    print(f"{count} processes: {rate:.0f} turns a second, at {psutil.cpu_percent():.0f}% of all cores")
    await asyncio.gather(*(machine.stop() for machine in machines))


async def recovered(traffic, waits, messages):
    """Returns once every thread has had an answer to a message that it sent after now, or has none left to send."""
    now = time.monotonic()

    def is_behind(n):
        answered = waits[f"t{n}"]
        return len(answered) < len(range(n, messages, THREADS)) and not (answered and answered[-1][0] > now)

    while any(map(is_behind, range(THREADS))):
        await asyncio.wait([traffic], timeout=0.1)


async def faults(folder, model, server, messages, kinds):
    """One fault at a time. Its takeover is the longest that any message waited from then on, until the next."""
    url, waits, takeovers = server.new_database(), defaultdict(list), defaultdict(list)
    machines = await start(folder, model, url, 3)
    traffic = load(balanced := [*machines], messages, waits)
    await recovered(traffic, waits, messages)
    for kind in kinds:
        if (await asyncio.wait([traffic], timeout=random.uniform(2, 6)))[0]:
            break
        balanced.remove(machine := random.choice(machines))  # as a load balancer would
        struck = time.monotonic()
        if kind == "crash":
            await asyncio.to_thread(server.crash)
            await asyncio.to_thread(server.start)
        elif kind == "pause":
            machine.process.send_signal(signal.SIGSTOP)
            await asyncio.sleep(PAUSE)
            machine.process.send_signal(signal.SIGCONT)
        else:
            await machine.stop()
        await recovered(traffic, waits, messages)
        takeovers[kind].append(max(ended - max(begun, struck) for begun, ended in chain(*waits.values())))
        print(f"{kind}: {takeovers[kind][-1]:.1f} s", flush=True)
        balanced.append(await machine.start() if kind == "kill" else machine)
    await traffic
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
    print(f"{messages} messages: lost {messages - len(times)},", end=" ")
    print(f"answered twice {sum(count > 1 for count in times.values())},", end=" ")
    print(f"threads out of order {sum(each != sorted(each) for each in by_thread)},", end=" ")
    print(f"longest wait {max(ended - begun for begun, ended in chain(*waits.values())):.1f} s")
    for kind, seconds in takeovers.items():
        print(f"{kind} ({len(seconds)}): takeover in {min(seconds):.1f} to {max(seconds):.1f} s")


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--faults-only", action="store_true")
    parser.add_argument("--only", choices=("kill", "pause", "crash"), help="one kind of fault")
    options = parser.parse_args()
    assert programs(), MISSING
    random.seed(1)
    with Postgres(durable=True) as server, tempfile.TemporaryDirectory() as scratch:
        async with Echo() as model:
            for count in () if options.faults_only else (1, 2, 3):
                await throughput(Path(tempfile.mkdtemp(dir=scratch)), model, server, count)
            mixed = chain(("kill", "pause", "crash"), cycle(("kill", "kill", "pause")))
            await faults(
                Path(scratch), model, server, options.messages, cycle([options.only]) if options.only else mixed
            )


if __name__ == "__main__":
    uvloop.run(main())
