import asyncio
import os
from argparse import Namespace

from server.client import connect
from server.config import Config


def run(arguments: Namespace) -> None:
    asyncio.run(_cycle(Config(os.environ), arguments.dry_run))


async def _cycle(config: Config, dry_run: bool) -> None:
    async with connect(config) as client:
        answer = await client.request("POST", "/newsletter", json={"dry_run": dry_run})
        print(answer["report"], flush=True)
