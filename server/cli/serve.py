"""The modes that keep running: `all`, `serve`, `cli` and `channels`."""

import asyncio
import gc
import logging
import os
import signal
import sys
from argparse import Namespace
from contextlib import AsyncExitStack
from importlib import import_module

from memory.discovery import load
from server import lock, setup
from server.api.sessions import Sessions
from server.cli import process
from server.config import Config
from server.http import private_socket, public_socket, serving
from server.runtime import open_runtime
from server.spelling import misspellings

logger = logging.getLogger(__name__)


def run(arguments: Namespace) -> None:
    config = Config(os.environ)
    if first_run := arguments.command != "serve" and in_a_terminal() and setup.is_due(config):
        config = set_up(config)
    start(config, arguments, or_join=first_run or arguments.command == "cli")


def in_a_terminal() -> bool:
    return os.isatty(0) and os.isatty(1)


def set_up(config: Config, section: str | None = None) -> Config:
    """Returns the settings as they are afterwards."""
    try:
        process.run(import_module("server.setup.sections").set_up(config, section))
    except KeyboardInterrupt:
        print("What you gave is saved; `famulus init` takes it from there.", file=sys.stderr)
        raise
    return Config(config.environment)


def start(config: Config, arguments: Namespace, *, or_join: bool) -> None:
    """With `or_join`, a server that is already running is chatted with."""
    try:
        process.run(_serve(config, arguments))
    except lock.HomeInUse:
        if not or_join:
            raise
        process.run(_chat(config, arguments.thread, None))


async def _serve(config: Config, arguments: Namespace) -> None:
    mode = arguments.command
    screen = mode == "serve" or (mode != "cli" and not os.isatty(0))
    secrets = process.prepare(config, screen=screen)
    for warning in misspellings(config):
        logger.warning("%s", warning)
        if not screen:
            print(warning, file=sys.stderr)
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        channels = mode != "cli" and not getattr(arguments, "no_channels", False)
        runtime = await stack.enter_async_context(open_runtime(config, secrets, channels=channels))
        if mode in ("all", "serve"):
            port = runtime.server.port if arguments.port is None else arguments.port
            listener, address = stack.enter_context(public_socket(arguments.host or runtime.server.host, port))
            logger.info("Listening on %s; `famulus token` prints the API token.", address)
        else:
            listener, address = stack.enter_context(private_socket())
        await stack.enter_async_context(serving(runtime, listener))
        lock.publish_address(config.home, address)
        await runtime.assistant.serve()
        if mode in ("all", "serve") and os.isatty(1):  # the link must never reach a log
            print(f"Web console: {await Sessions(runtime).link(address)}")
            print("That link works once; `famulus console` prints another.", flush=True)
        gc.freeze()  # what was loaded so far lives for ever, and scanning it again would stall turns
        if mode != "serve":
            chat = asyncio.create_task(_chat(config, arguments.thread, address))
            if mode == "cli" or os.isatty(0):  # with no terminal, the end of input is no reason to stop listening
                chat.add_done_callback(lambda _: stop.set())
            stack.push_async_callback(_end, chat)
        await stop.wait()


async def _chat(config: Config, thread: str, address: str | None) -> None:
    terminal = await load("server.terminal.chat")
    await terminal.chat(config, thread, address)


async def _end(chat: asyncio.Task[None]) -> None:
    if chat.done():
        chat.result()
    else:
        chat.cancel()
        await asyncio.wait([chat])
