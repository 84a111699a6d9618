"""`cli`. Beside a running server it is only a client, and so starts at once."""

import asyncio
import os
from argparse import Namespace
from importlib import import_module

from server import setup
from server.client import running_at
from server.config import Config
from server.terminal.chat import chat


def run(arguments: Namespace) -> None:
    config = Config(os.environ)
    if not setup.is_due(config) and (address := running_at(config)):
        asyncio.run(chat(config, arguments.thread, address))
    else:
        import_module("server.cli.serve").run(arguments)
