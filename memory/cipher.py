"""SQLCipher. Call these before the process opens the database: closing any handle on a file drops its locks."""

import hashlib
import os
from contextlib import closing
from pathlib import Path

from sqlcipher3 import dbapi2  # type: ignore[import-untyped]

from memory import migrations
from memory.drafts import drafting
from memory.faults import StorageFault
from memory.sqlite import SqliteFile

PLAIN = b"SQLite format 3\0"  # an encrypted file has its salt here
ROUNDS = 256_000
QUIET = "PRAGMA cipher_log_level=NONE;"
ZEROS = bytes(1 << 20)


def unlock(path: Path, passphrase: str) -> SqliteFile:
    """A file that is still plain is opened as it is."""
    if (head := _head(path)) == PLAIN:
        return SqliteFile(path)
    return _keyed(path, _key(passphrase, head or os.urandom(len(PLAIN))))


def encrypt(path: Path, passphrase: str) -> SqliteFile:
    """Converts the file if it is plain. One rename does it, so a crash leaves the old file or the new one."""
    if _head(path) != PLAIN:
        return unlock(path, passphrase)
    with SqliteFile(path).transaction(writes=False) as connection:
        migrations.stored_revision(connection)  # a newer one is left as it is
    key = _key(passphrase, os.urandom(len(PLAIN)))
    try:
        with path.open("r+b") as old, closing(SqliteFile(path, dbapi2, QUIET).connect()) as plain:
            # This folds in the WAL, and keeps every other program out until the file has been replaced.
            plain.executescript("PRAGMA journal_mode=DELETE; PRAGMA locking_mode=EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT")
            with drafting(path.resolve()) as draft:
                plain.execute("ATTACH ? AS sealed KEY ?", (str(draft), key))
                plain.executescript("SELECT sqlcipher_export('sealed'); DETACH sealed")
            if not (status := os.fstat(old.fileno())).st_nlink:  # else it is somebody's hard-linked copy
                for start in range(0, status.st_size, len(ZEROS)):
                    old.write(ZEROS[: status.st_size - start])
                old.flush()
                os.fsync(old.fileno())
    except (OSError, dbapi2.Error) as error:
        raise StorageFault(
            f"Cannot encrypt {path} ({error}); it needs free space for a second copy, and no other program using it."
        ) from None
    return _keyed(path, key)


def _head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(len(PLAIN))
    except FileNotFoundError:
        return b""
    except OSError as error:
        raise StorageFault(f"Cannot open the database {path} ({error.strerror}); check its permissions.") from None
    return head and head.ljust(len(PLAIN))


def _key(passphrase: str, salt: bytes) -> str:
    """Derives the key as SQLCipher 4 would, but once for all connections."""
    return f"x'{hashlib.pbkdf2_hmac('sha512', os.fsencode(passphrase), salt, ROUNDS, 32).hex()}{salt.hex()}'"


def _keyed(path: Path, key: str) -> SqliteFile:
    return SqliteFile(path, dbapi2, f'PRAGMA key="{key}"; {QUIET}')
