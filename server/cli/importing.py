import asyncio
import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from memory.faults import Fault
from server.client import connect
from server.config import Config


def run(arguments: Namespace) -> None:
    if arguments.limit is not None and arguments.limit < 1:
        raise Fault("--limit takes a number from 1 up; leave it out to import everything.")
    wanted = {name: getattr(arguments, name) for name in ("kind", "limit", "dry_run", "summarise")}
    path = arguments.path or ""
    wanted["path"] = path if not path or path.startswith("~") else str(Path(path).absolute())  # the server is elsewhere
    report = asyncio.run(_import(Config(os.environ), wanted))
    text = report.pop("text")
    print(json.dumps(report) if arguments.json else text)


async def _import(config: Config, wanted: dict[str, Any]) -> dict[str, Any]:
    report, rewind = None, "\r\x1b[K" if sys.stderr.isatty() else ""
    try:
        async with connect(config) as client:
            async for kind, update in client.events("POST", "/imports", json=wanted):
                if kind == "report":
                    report = update
                else:
                    print(rewind + update["text"], end="" if rewind else "\n", file=sys.stderr, flush=True)
    finally:
        print(rewind, end="", file=sys.stderr, flush=True)
    if report is None:
        raise Fault("The server stopped during the import; run it again to go on from there.")
    return report
