import os
from argparse import Namespace

from agent.home import Home
from server.config import Config
from server.token import api_token, rotate


def run(arguments: Namespace) -> None:
    config = Config(os.environ)
    print((rotate if arguments.rotate else api_token)(config, Home(config.home)))
