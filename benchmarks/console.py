"""How soon each console page is usable, on 100,000 events and 10,000 entities: `python -m benchmarks.console`."""

import argparse
import asyncio
import random
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from agent import threads
from agent.jobs import Job, Jobs, Say
from agent.tables.usage import usage
from memory.events import Kind
from memory.graph.names import CLEAN, KINDS
from memory.graph.writer import Name, Writer
from memory.summaries import entity_branch, touch
from tests.kit.app import InProcess
from tests.kit.browser import chromium
from tests.kit.model import Model

PAGES = (
    *("chat", "approvals", "search/word7 word90", "graph", "graph/1", "tree", "core", "import", "forget"),
    *("schedules", "objectives", "spending", "health"),
)
TARGET_MS, RUNS, THREADS, SCHEDULES = 300, 5, 500, 100
# From the start of the navigation to the frame in which the page's content is drawn.
USABLE = """window.usable = new Promise((resolve) => new MutationObserver(() => {
    if (document.querySelector("main[aria-busy=false]")) requestAnimationFrame(() => resolve(performance.now()));
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] }))"""


def fill(log, events, connection):
    """Every tenth event names a new entity and ties it to an earlier one, the first ones most often."""
    chance, ids = random.Random(1), []
    chats = [threads.ensure(connection, threads.Thread(f"chat-{n}" if n else "main")) for n in range(THREADS)]
    for number in range(events):
        text = " ".join(f"word{int(20_000 * chance.random() ** 3)}" for _ in range(20))
        chat, at = chats[int(THREADS * chance.random() ** 4)], time.time() - (events - number) * 600
        event = log.add(connection, chat.event(Kind.REPLY if number % 2 else Kind.MESSAGE, text, time=at))
        if number % 2:
            spent = {"time": at, "model": f"model-{number % 3}", "role": "agent", "source": "chat", "spender": "owner"}
            tokens = {"input_tokens": 900, "cached_tokens": 0, "output_tokens": 90}
            connection.execute(usage.insert(), {**spent, **tokens, "thread": chat.id, "cost": chance.random() / 100})
        if number % 10 == 0:
            writer, kind = Writer(connection, event), chance.choice(KINDS)
            ids.append(writer.mention(Name(f"Entity {number}", kind=kind), text))
            writer.state(ids[-1], "knows", "", ids[int(len(ids) * chance.random() ** 3)], text)
            touch(connection, CLEAN, [entity_branch(ids[-1], kind)])


async def load(page, url):
    """A whole load, not a move between pages."""
    await page.goto("about:blank")
    await page.goto(url)
    milliseconds = await page.evaluate("window.usable")
    assert not await page.get_by_text("This page could not be loaded").count(), url
    return milliseconds


async def main(folder, events):
    async with Model() as model, chromium() as browser:
        app = await InProcess(folder, model).start()
        await app.assistant.database.write(partial(fill, app.assistant.log, events))
        for number in range(SCHEDULES):
            await Jobs(app.assistant).put(Job(Say(f"Reminder {number}"), f"in {number + 600} minutes"))
        page = await browser.new_page()
        await page.add_init_script(USABLE)
        first = await load(page, app.url + (await app.post("/console/link"))["path"])
        print(f"signing in, with an empty cache: {first:.0f} ms", flush=True)
        for name in PAGES:
            times = [await load(page, f"{app.url}/#/{name}") for _ in range(RUNS)]
            verdict = "" if median(times) <= TARGET_MS else f"  over {TARGET_MS} ms"
            print(f"{name}: median {median(times):.0f} ms, first {times[0]:.0f} ms{verdict}", flush=True)
        await app.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), parser.parse_args().events))
