import os
from argparse import Namespace

from memory.faults import Fault
from server.cli import serve
from server.config import Config


def run(arguments: Namespace) -> None:
    if not serve.in_a_terminal():
        raise Fault("Set-up needs a terminal; without one, put the settings in the environment or a .env file.")
    config = serve.set_up(Config(os.environ), arguments.section)
    serve.start(config, Namespace(command="all", port=None, host=None, thread="main"), or_join=True)
