"""One process runs a home. Others find its address here and hand their work to it."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from memory.faults import Fault


class HomeInUse(Fault):
    pass


def make_home(home: Path) -> None:
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if home.stat().st_mode & 0o077:
            home.chmod(0o700)
    except OSError as error:
        raise Fault(
            f"Cannot use {home} as the home ({error.strerror}); set FAMULUS_HOME to a folder of yours."
        ) from None


@contextmanager
def hold(home: Path) -> Iterator[None]:
    """The kernel frees the lock however the process ends."""
    make_home(home)
    try:
        file = (home / "lock").open("a+")
    except OSError as error:
        raise Fault(f"Cannot write in {home}: {error.strerror}.") from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise HomeInUse(f"Famulus is already running in {home}; stop it, or set another FAMULUS_HOME.") from None
        (home / "address").unlink(missing_ok=True)
        try:
            yield
        finally:
            (home / "address").unlink(missing_ok=True)


def publish_address(home: Path, address: str) -> None:
    """A link's target is written whole or not at all, and needs no free block on a full disk."""
    os.symlink(address, home / "address")  # noqa: PTH211


def holder_address(home: Path) -> str | None:
    """A URL, or the path of a Unix socket. It means something only while the lock is held."""
    try:
        return os.readlink(home / "address")  # noqa: PTH115  (a Path would fold the URL's slashes)
    except FileNotFoundError:
        return None
