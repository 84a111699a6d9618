"""With 10,000 schedules: how late a due job is, and what an idle server costs. `uv run python benchmarks/jobs.py`"""

import argparse
import asyncio
import os
import socket
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from statistics import median

import psutil
import uvloop
from aiohttp import web
from products import Famulus

from agent.jobs import Job, Jobs, Say, Task
from agent.threads import Thread
from server.runtime import open_assistant

PROBES = 100


def crowd(count):
    """Reminders and tasks with every kind of trigger, none of which is due within the next hours."""
    hour = (datetime.now(UTC).hour + 12) % 24
    for n in range(count):
        when = (f"in {n + 600} minutes", f"every {n + 600} minutes", f"{n % 60} {hour} * * 1-5")[n % 3]
        yield Job(Say(f"Reminder {n}") if n % 2 else Task(f"Task {n}"), when)


async def lateness(assistant):
    """From each probe's slot until its message has been committed and announced."""
    start = time.time() + 3
    slots = [start + n * 0.15 for n in range(PROBES)]
    stamps = (datetime.fromtimestamp(slot, UTC).isoformat() for slot in slots)
    probes = [Job(Say(str(n)), stamp, destination=Thread("probe")) for n, stamp in enumerate(stamps)]
    delays = []
    with assistant.subscribe("probe") as updates:
        await asyncio.gather(*map(Jobs(assistant).put, probes))
        async for update in updates:
            delays.append((time.time() - slots[int(update.text)]) * 1000)
            if len(delays) == PROBES:
                return sorted(delays)


async def idle_share(command, variables, seconds):
    server = await asyncio.create_subprocess_exec(*command, env=variables, stdout=asyncio.subprocess.DEVNULL)
    try:
        await asyncio.sleep(15)  # start-up, and whatever loads in the background
        process = psutil.Process(server.pid)
        before = sum(process.cpu_times()[:2])
        await asyncio.sleep(seconds)
        return (sum(process.cpu_times()[:2]) - before) / seconds
    finally:
        server.terminate()
        await server.wait()


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--schedules", type=int, default=10_000)
    parser.add_argument("--idle-seconds", type=float, default=60)
    options, calls = parser.parse_args(), []

    async def model(request):
        calls.append(request.path)
        return web.Response(status=500)

    runner = web.ServerRunner(web.Server(model))
    await runner.setup()
    with tempfile.TemporaryDirectory() as home, socket.create_server(("127.0.0.1", 0)) as listener:
        await web.SockSite(runner, listener).start()
        product = Famulus(OWNER_TIMEZONE="UTC", EMBEDDING_MODEL="off")
        command, variables = product.launch(Path(home), 0, f"http://127.0.0.1:{listener.getsockname()[1]}")
        variables |= {"PATH": os.environ["PATH"], "HOME": home}
        async with open_assistant(variables=variables) as assistant:
            jobs = list(crowd(options.schedules))
            for start in range(0, len(jobs), 200):
                await asyncio.gather(*map(Jobs(assistant).put, jobs[start : start + 200]))
            delays = await lateness(assistant)
        share = await idle_share(command, variables, options.idle_seconds)
        await runner.cleanup()
    spread = " / ".join(f"{delay:.1f}" for delay in (median(delays), delays[94], delays[-1]))
    print(f"| With {options.schedules:,} schedules | |\n|---|---|")
    print(f"| From due to committed, p50 / p95 / worst of {PROBES}, ms | {spread} |")
    print(f"| Idle server, share of a core | {share:.2%} |")
    print(f"| Model calls | {len(calls)} |")


if __name__ == "__main__":
    uvloop.run(main())
