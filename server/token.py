"""The API token: the one that is set, or one that is made on first use and kept in the home."""

import fcntl
import secrets

from agent.home import Home, write_atomically
from memory.faults import Fault
from server.config import Config
from server.lock import make_home

FILE = "token"


def api_token(config: Config, home: Home) -> str:
    """It is read at each use, so a rotation reaches a running server."""
    return _configured(config) or (home.read(FILE) or "").strip() or _make(home, replace=False)


def rotate(config: Config, home: Home) -> str:
    if _configured(config):
        raise Fault("The token is set by FAMULUS_API_TOKEN; change it there, or unset it to have one made.")
    return _make(home, replace=True)


def _configured(config: Config) -> str:
    return str(config.settings["server", "api_token"].value).strip()


def _make(home: Home, *, replace: bool) -> str:
    make_home(home.folder)
    with (home.folder / "token.lock").open("a") as guard:  # `token` and a first start may run at the same moment
        fcntl.flock(guard, fcntl.LOCK_EX)
        if replace or not (token := (home.read(FILE) or "").strip()):
            write_atomically(home.folder / FILE, (token := secrets.token_urlsafe(32)) + "\n")
    return token
