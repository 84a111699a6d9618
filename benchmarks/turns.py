"""Times turns over HTTP, beside the peers, with a model that answers at once. docs/performance.md has the command."""

import argparse
import asyncio
import importlib.util
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from statistics import median

import aiohttp
import psutil
import uvloop
from products import Famulus, Hermes, Nanobot
from scripted_model import ANSWER

THREADS, PER_THREAD = 32, 12
PEOPLE = ["my sister", "the landlord", "the accountant", "our neighbour", "the vet", "my manager", "the plumber"]
THINGS = ["invoice", "boiler", "passport", "garden", "concert", "mortgage", "bicycle", "recipe", "flight", "laptop"]
FORMS = [
    "I spoke to {0} about the {1}, and we agreed on {2} euros.",
    "What did {0} say about the {1}?",
    "Please keep in mind that the {1} has reference {2}.",
    "Could you draft a short note to {0}?",
]


def message(chance):
    """Everyday sentences that overlap, so that recall has real work on every turn."""
    return chance.choice(FORMS).format(chance.choice(PEOPLE), chance.choice(THINGS), chance.randrange(10, 9999))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def child(command, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@asynccontextmanager
async def started(product, session, model_url):
    """Yields a function that times one turn, the process, and the seconds from its start to its first reply."""
    port = free_port()

    async def turn(thread, text):
        path, body, headers = product.request(thread, text)
        begun = time.perf_counter()
        async with session.post(f"http://127.0.0.1:{port}{path}", json=body, headers=headers) as response:
            assert ANSWER in (answer := await response.text()), answer
        return time.perf_counter() - begun

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        command, variables = product.launch(Path(home), port, model_url)
        cache = os.environ.get("HF_HOME", str(Path.home() / ".cache/huggingface"))
        begun = time.perf_counter()
        with child(
            command, cwd=home, env={"PATH": os.environ["PATH"], "HOME": home, "HF_HOME": cache, **variables}
        ) as process:
            while True:
                assert process.poll() is None and time.perf_counter() - begun < 120, f"{product.name} did not start"
                try:
                    await turn("first", "hi")
                    break
                except aiohttp.ClientConnectorError:
                    await asyncio.sleep(0.005)
            yield turn, psutil.Process(process.pid), time.perf_counter() - begun


async def measure(product, session, model_url):
    chance, starts = random.Random(1), []
    for _ in range(4):
        async with started(product, session, model_url) as (_, _, seconds):
            starts.append(seconds)
    await session.get(f"{model_url}/first")
    async with started(product, session, model_url) as (turn, process, seconds):
        first = await (await session.get(f"{model_url}/first")).json()
        await asyncio.sleep(3)  # whatever loads in the background
        fresh = [await turn(f"fresh{n}", message(chance)) for n in range(100)]
        long = [await turn("long", message(chance)) for _ in range(220)]

        async def converse(thread):
            for _ in range(PER_THREAD):
                await turn(thread, message(chance))

        begun = time.perf_counter()
        await asyncio.gather(*(converse(f"busy{n}") for n in range(THREADS)))
        rate = THREADS * PER_THREAD / (time.perf_counter() - begun)
        memory = sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return {
        "Turns a second, 32 threads": f"{rate:.0f}",
        "Turn on a fresh thread, p50 ms": f"{median(fresh) * 1000:.1f}",
        "Turns 201 to 220 of a thread, p50 ms": f"{median(long[200:]) * 1000:.1f}",
        "Start to first reply, median of 5, s": f"{median([*starts, seconds]):.2f}",
        "RSS after 705 messages, MB": f"{memory / 1e6:.0f}",
        'Input tokens for "hi"': f"{tokens(first):,}",
    }


def tokens(request):
    """o200k_base over tools and messages, from the copy of that vocabulary in litellm."""
    litellm = Path(importlib.util.find_spec("litellm").origin).parent
    os.environ["TIKTOKEN_CACHE_DIR"] = str(litellm / "litellm_core_utils/tokenizers")
    sent = {name: request.get(name) for name in ("system", "tools", "messages") if name in request}
    return len(importlib.import_module("tiktoken").get_encoding("o200k_base").encode(json.dumps(sent)))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nanobot", help="the path of its program")
    parser.add_argument("--hermes", help="the path of its program")
    parser.add_argument("--variants", action="store_true", help="also Famulus with no embedder, and through litellm")
    options = parser.parse_args()
    products = [Famulus()]
    if options.variants:
        claude = {
            "AGENT_MODEL": "anthropic/claude-sonnet-5-5",
            "ANTHROPIC_API_KEY": "k",
            "ANTHROPIC_BASE_URL": "{model}",
        }
        products += [Famulus("no embedder", EMBEDDING_MODEL="off"), Famulus("through litellm", **claude)]
    products += [kind(program) for kind, program in ((Nanobot, options.nanobot), (Hermes, options.hermes)) if program]
    port = free_port()
    with child([sys.executable, Path(__file__).with_name("scripted_model.py"), str(port)]):
        await asyncio.sleep(2)
        async with aiohttp.ClientSession() as session:
            columns = {each.name: await measure(each, session, f"http://127.0.0.1:{port}") for each in products}
    print("| |", " | ".join(columns), "|\n|" + "---|" * (len(columns) + 1))
    for row in columns["famulus"]:
        print(f"| {row} |", " | ".join(column[row] for column in columns.values()), "|")


if __name__ == "__main__":
    uvloop.run(main())
