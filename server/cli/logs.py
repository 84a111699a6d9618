import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from memory.faults import Fault
from server.logs import FILE
from server.terminal import inert
from server.variables import home_of

RECENT = 200


def run(arguments: Namespace) -> None:
    path = home_of(os.environ) / FILE
    if not path.exists():
        raise Fault(f"There is no log in {path.parent} yet; start Famulus first.")
    for number, batch in enumerate(_batches(path)):
        shown = [line for raw in batch if (line := _shown(raw, arguments.errors))]
        for line in shown if number else shown[-RECENT:]:
            print(line, flush=True)
        if not (arguments.follow or sys.stdout.isatty()):
            return
        if not number and sys.stdout.isatty():
            print("Following the log; Ctrl-C leaves.", file=sys.stderr)
        time.sleep(0.3)


def _batches(path: Path) -> Iterator[list[bytes]]:
    """The whole lines that are new each time. It follows the name, since the file is rotated."""
    inode, place = 0, 0
    while True:
        data = b""
        if path.exists():
            with path.open("rb") as file:
                if inode != (inode := os.fstat(file.fileno()).st_ino):
                    place = 0
                file.seek(place)
                data = file.read().rpartition(b"\n")[0]
        place += len(data) + bool(data)
        yield data.split(b"\n")


def _shown(raw: bytes, errors_only: bool) -> str:
    try:
        line = json.loads(raw)
    except ValueError:  # cut short by a full disk
        return ""
    if errors_only and line["level"] in ("debug", "info"):
        return ""
    when = datetime.fromisoformat(line["time"]).astimezone()
    return inert(f"{when:%Y-%m-%d %H:%M:%S} {line['level']:7} {line['message']}\n{line.get('traceback', '')}").rstrip()
