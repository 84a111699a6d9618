"""Set-up. Like terminal chat it is a client of the API, so it works the same beside a running server."""

from server.config import Config

FINISHED = "set-up-finished"  # a file in the home, for an owner who chose to give no name or email


def is_due(config: Config) -> bool:
    owner = config.tree("owner")
    return not (owner["name"] and owner["email"]) and not (config.home / FINISHED).exists()
