import asyncio
import os
import sys
from argparse import Namespace

from memory.faults import Fault
from server.client import connect
from server.config import Config


def run(arguments: Namespace) -> None:
    try:
        findings = asyncio.run(_examine())
    except Fault as fault:
        findings = [{"name": "start", "state": "fail", "detail": str(fault)}]
    for finding in findings:
        print("{state:4}  {name}: {detail}".format(**finding))
    if failed := sum(finding["state"] == "fail" for finding in findings):
        sys.exit(f"Faults to fix: {failed}.")


async def _examine() -> list[dict[str, str]]:
    config = Config(os.environ)
    async with connect(config) as client:
        return [
            {"name": "settings", "state": "ok", "detail": str(config.home)},
            *await client.request("POST", "/doctor"),
        ]
