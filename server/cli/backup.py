"""`backup` and `restore`."""

import os
from argparse import Namespace
from pathlib import Path

from server.backup.restoring import restore
from server.backup.saving import back_up
from server.config import Config
from server.storage import encryption_keys


def run(arguments: Namespace) -> None:
    config, path = Config(os.environ), Path(arguments.file).expanduser().resolve()
    if arguments.command == "backup":
        notes = back_up(config, path)
        kind = "encrypted" if encryption_keys(config).archives else "not encrypted"
        print(f"Wrote {path} ({path.stat().st_size:,} bytes, {kind}).", *notes, sep="\n")
    else:
        notes = restore(config, path)
        print(f"Restored {path} into {config.home}.", *notes, sep="\n")
