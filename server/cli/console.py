import asyncio
import os
from argparse import Namespace

from memory.faults import Fault
from server.client import connect, running_at
from server.config import Config


def run(arguments: Namespace) -> None:
    print(asyncio.run(_link(Config(os.environ))))


async def _link(config: Config) -> str:
    address = running_at(config) or ""
    if not address.startswith("http"):
        raise Fault("Famulus is not serving HTTP; start it with `famulus` or `famulus serve`, and ask again.")
    async with connect(config, address) as client:
        return f"{address}{(await client.request('POST', '/console/link'))['path']}"
