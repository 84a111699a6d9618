"""Leaves no plain copy of the database in a home that has a key. Each step can be cut short and run again."""

import logging
import shutil
from pathlib import Path

from memory import cipher
from memory.drafts import PREFIX, drafting
from memory.faults import Fault
from memory.sqlite import SqliteFile
from server.backup import archive, sealing
from server.backup.files import AUTOMATIC
from server.storage import DATABASE, Keys

logger = logging.getLogger(__name__)
PLAIN_COPIES = ("dumps", "import-uploads")
MADE_TO_BE_READ = ("palace", "import-summaries")  # the owner may have edited these


def encrypt_home(home: Path, keys: Keys) -> SqliteFile:
    try:
        for folder in (*home.glob(f"{PREFIX}*"), *home.glob(f"{AUTOMATIC}/{PREFIX}*")):  # left by a crash
            shutil.rmtree(folder)
        file = cipher.encrypt(home / DATABASE, keys.database_key)
        with file.transaction(writes=False):  # a wrong key must go no further
            pass
        for path in filter(archive.is_plain, [*home.glob(f"{AUTOMATIC}/*")]):
            with (
                path.open("rb") as plain,
                drafting(path) as draft,
                draft.open("wb") as target,
                sealing.sealed(target, keys.archives) as sealed,
            ):
                shutil.copyfileobj(plain, sealed)
        for name in PLAIN_COPIES:
            shutil.rmtree(home / name, ignore_errors=True)
    except OSError as error:
        raise Fault(f"Cannot encrypt {home} ({error}); check its permissions and the free space.") from None
    for folder in (home / name for name in MADE_TO_BE_READ):
        if any(folder.glob("*")):
            logger.warning("%s holds plain notes that DB_ENCRYPTION_KEY does not cover.", folder)
    return file
