import os
from argparse import Namespace

from server.config import Config


def run(arguments: Namespace) -> None:
    config = Config(os.environ)
    print(f"home (FAMULUS_HOME): {config.home}\n{config.listing(arguments.search)}")
