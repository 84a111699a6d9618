import asyncio
import os
from argparse import Namespace
from importlib import import_module

from memory.faults import Fault
from server.config import Config


def run(arguments: Namespace) -> None:
    config, what = Config(os.environ), arguments.what.strip()
    if "=" in what:
        asyncio.run(_change(config, *what.split("=", 1)))
    elif not what:
        print(f"home (FAMULUS_HOME): {config.home}", *config.listing(everything=False).splitlines(), sep="\n")
        print("Everything else is at its default; `famulus config all` shows it.")
    elif listing := config.listing("" if what.lower() == "all" else what):
        print(listing)
    else:
        raise Fault(f"No setting's line holds {what!r}; `famulus config all` lists them.")


async def _change(config: Config, name: str, value: str) -> None:
    """It goes through the server, which checks the value and takes it up at once."""
    async with import_module("server.client").connect(config) as client:
        await client.request("POST", "/setup/settings", json={"values": {name: value}})
    print(f"{name} is {'stored' if value else 'back to its default'}.")
