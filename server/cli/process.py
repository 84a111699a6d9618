"""What a command does to its process before it opens a home."""

import os
from collections.abc import Coroutine
from typing import Any, TypeVar

import uvloop

from memory.secrets import Secrets
from server import lock, variables
from server.config import Config
from server.logs import start_logging
from server.settings import server_settings
from server.tuning import tune_process

T = TypeVar("T")


def prepare(config: Config, *, screen: bool) -> Secrets:
    tune_process()
    lock.make_home(config.home)
    secrets = Secrets()
    secrets.learn(config.secrets())
    start_logging(config.home, server_settings(config).log_level, secrets, screen=screen)
    for name, (value, origin) in config.variables.items():
        if origin != variables.ENVIRONMENT:  # litellm reads its providers' variables from there
            os.environ[name] = value
    return secrets


def run(work: Coroutine[Any, Any, T]) -> T:
    return uvloop.run(work)
