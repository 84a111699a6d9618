import asyncio
import os
from argparse import Namespace
from pathlib import Path

from server.client import connect
from server.config import Config


def run(arguments: Namespace) -> None:
    folder = str(Path(arguments.output).expanduser().absolute()) if arguments.output else ""
    asyncio.run(_build(Config(os.environ), {"dry_run": arguments.dry_run, "folder": folder}))


async def _build(config: Config, body: dict[str, object]) -> None:
    async with connect(config) as client:
        print((await client.request("POST", "/memory/palace", json=body))["report"], flush=True)
