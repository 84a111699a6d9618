import os
from argparse import Namespace
from pathlib import Path

from server.backup.exporting import export
from server.config import Config


def run(arguments: Namespace) -> None:
    folder = Path(arguments.folder).expanduser().resolve()
    export(Config(os.environ), folder)
    print(f"Exported to {folder}, as plain files that encryption and /forget do not reach.")
