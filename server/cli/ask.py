import asyncio
import os
import sys
from argparse import Namespace
from contextlib import suppress

from memory.faults import Fault
from server.client import Client, connect
from server.config import Config
from server.terminal import inert


def run(arguments: Namespace) -> None:
    text = sys.stdin.read() if arguments.text == ["-"] else " ".join(arguments.text)
    if not text.strip():
        raise Fault('There is nothing to ask; give the message, as in `famulus ask "Hello"`.')
    asyncio.run(_ask(Config(os.environ), f"/context {text}" if arguments.context else text, arguments.thread))


async def _ask(config: Config, text: str, thread: str) -> None:
    async with connect(config) as client:
        print(inert(await _answer(client, text, thread)), flush=True)


async def _answer(client: Client, text: str, thread: str) -> str:
    progress = asyncio.create_task(_show_progress(client))
    try:
        async for kind, update in client.say(text, thread):
            if kind == "reply":
                reply = update
    finally:
        progress.cancel()
        await asyncio.wait([progress])
    if reply.get("failed"):
        raise Fault(inert(reply["text"]))
    return str(reply["text"])


async def _show_progress(client: Client) -> None:
    with suppress(Fault):
        async for kind, update in client.events("GET", "/events"):
            if kind == "progress":
                print(inert(update["text"]), file=sys.stderr)
