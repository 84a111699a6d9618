"""Writes an archive: on request, and before each migration."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, select
from sqlalchemy.exc import DBAPIError

from agent.forgetting import BACKUPS
from agent.tables.state import state
from memory import migrations
from memory.faults import Fault, StorageFault
from memory.recall.passages import index_queued
from server import variables
from server.backup import archive, rows
from server.backup.access import Transaction, reach, reach_existing
from server.backup.files import AUTOMATIC, ENV_FILE, OF_THE_PLACE, env_without, home_files
from server.config import Config, is_secret
from server.storage import encryption_keys

logger = logging.getLogger(__name__)
LAYOUT = 1
MANIFEST, TOTALS = "manifest.json", "totals.json"


def back_up(config: Config, path: Path) -> list[str]:
    """Returns what the owner should know about the archive."""
    transaction, notes = reach_existing(config), []
    try:
        if not path.parent.is_dir():
            raise Fault(f"There is no folder {path.parent}; make it first.")
        if path.exists() and not archive.is_archive(path):
            raise Fault(f"{path} exists and is not a Famulus archive; name a new file.")
        try:
            _record(transaction, path)
        except StorageFault as fault:  # a failing disk is the best reason for a backup
            notes.append(f"{fault} So /forget will not name this archive.")
        with transaction(writes=False) as connection:
            return notes + _write(connection, config, path)
    except OSError as error:
        raise _unwritten(path, error) from None


def upgrade(config: Config) -> None:
    transaction = reach(config)
    with transaction(writes=False) as connection:
        older = migrations.stored_revision(connection)
    path = config.home / AUTOMATIC / f"format-{older}.backup"
    if older == migrations.REVISIONS[-1]:  # here and below: another machine was quicker
        return
    _record(transaction, path)
    with transaction(writes=True) as connection:
        if migrations.stored_revision(connection) != older:
            return
        try:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            _write(connection, config, path)
        except OSError as error:
            raise _unwritten(path, error) from None
        try:
            migrations.migrate(connection)
            index_queued(connection)
        except DBAPIError as error:
            cause = str(error.orig).partition("\n")[0]
            raise Fault(f"The upgrade failed ({cause}) and changed nothing; go back to the earlier release.") from error
    logger.warning("The database is upgraded to format %s; %s holds it as it was.", migrations.REVISIONS[-1], path)


def _write(connection: Connection, config: Config, path: Path) -> list[str]:
    revision, home, secrets = migrations.stored_revision(connection), config.home, _secrets_elsewhere(config)
    assert revision
    skipped: list[str] = []
    totals = {}
    with archive.writing(path, encryption_keys(config).archives) as writer:
        writer.add(MANIFEST, json.dumps({"layout": LAYOUT, "format": revision, "secrets": secrets}).encode())
        for table in rows.tables_at(connection, revision):
            count = 0
            for number, piece in enumerate(rows.pieces(connection, table)):
                writer.add(f"tables/{table.name}/{number:06}.jsonl", piece)
                count += piece.count(b"\n")
            totals[table.name] = {"rows": count, "last_id": rows.last_id(connection, table)}
        for name in home_files(home, skipped.append):
            with suppress(FileNotFoundError):  # the home is live
                if name == ENV_FILE:
                    writer.add(f"home/{name}", env_without(home / name, {*OF_THE_PLACE}).encode())
                elif not archive.is_archive(home / name):
                    with (home / name).open("rb") as file:
                        writer.add_file(f"home/{name}", file)
        writer.add(TOTALS, json.dumps(totals).encode())
    notes = [f"Not in it, being set outside the home or in the keyring: {', '.join(secrets)}."] if secrets else []
    return notes + ([f"Not in it, being links or special files: {', '.join(skipped)}."] if skipped else [])


def _secrets_elsewhere(config: Config) -> list[str]:
    files = (variables.read_env_file(config.home / name) for name in (ENV_FILE, variables.SHARED_ENV_FILE))
    written = {name: value for file in files for name, value in file.items()}
    used = {name for key, setting in config.settings.items() if is_secret(key, setting) for name in setting.names}
    outside = (used & config.variables.keys()) - written.keys()
    in_keyring = {name for name, value in written.items() if value == variables.IN_KEYRING}
    return sorted((outside | in_keyring) - {*OF_THE_PLACE})


def _record(transaction: Transaction, path: Path) -> None:
    """Forgetting names each archive that exists. This comes first, so that none can exist unrecorded."""
    with transaction(writes=True) as connection:
        known = connection.scalar(select(state.c.value).where(state.c.key == BACKUPS)) or []
        connection.execute(state.delete().where(state.c.key == BACKUPS))
        connection.execute(state.insert().values(key=BACKUPS, value=sorted({*known, str(path)})))


def _unwritten(path: Path, error: OSError) -> Fault:
    return Fault(f"Cannot write the archive {path} ({error}); check the folder, its permissions and its free space.")
