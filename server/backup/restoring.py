"""Fills an empty home and database from an archive, or leaves both as they were."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tarfile import TarInfo
from typing import IO, Any

import keyring.errors
import psycopg
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import IntegrityError, ProgrammingError

from agent.home import read_text, write_atomically
from memory import migrations
from memory.drafts import PREFIX, flush
from memory.faults import Fault
from memory.recall.passages import index_queued
from server import lock, variables
from server.backup import archive, rows
from server.backup.access import filling
from server.backup.files import ENV_FILE, GENERATED, belongs, env_without
from server.backup.saving import LAYOUT, MANIFEST, TOTALS
from server.config import Config
from server.settings import server_settings
from server.storage import encryption_keys


def restore(config: Config, path: Path) -> list[str]:
    """Returns what the owner has still to do."""
    key = encryption_keys(config).archives
    if not os.path.lexists(path):
        raise Fault(f"There is no file {path}; give an archive that `famulus backup` wrote.")
    try:
        manifest = _inspect(path, key)
        with lock.hold(config.home):
            _fill(config, archive.members(path, key), manifest["format"])
    except OSError as error:
        raise Fault(f"Cannot restore {path} ({error}); check the permissions and the free space.") from None
    except (ValueError, LookupError, TypeError, IntegrityError, psycopg.IntegrityError, psycopg.DataError):
        raise archive.damaged(path) from None
    except ProgrammingError as error:
        cause = str(error.orig).partition("\n")[0]
        raise Fault(f"PostgreSQL refused the restore ({cause}); use an empty database that this user owns.") from None
    restored, notes = Config(config.environment), []
    if missing := [name for name in manifest["secrets"] if name not in restored.variables]:
        notes.append(f"Set these again, as the archive does not hold them: {', '.join(missing)}.")
    if _place(restored) != _place(config):
        notes.append(f"{config.home / 'config.yaml'} names the old database or key; remove that line before you start.")
    return notes


def _place(config: Config) -> tuple[str, str]:
    return server_settings(config).database_url, config.tree("encryption")["database_key"]


def _inspect(path: Path, key: str) -> dict[str, Any]:
    """Reads the whole archive once, before anything is written."""
    names = [member.name for member, _ in archive.members(path, key)]
    if names[0] != MANIFEST or names[-1] != TOTALS:
        raise archive.damaged(path)
    with closing(archive.members(path, key)) as members:
        manifest: dict[str, Any] = json.load(next(members)[1])
    if manifest["layout"] != LAYOUT or manifest["format"] not in migrations.REVISIONS:
        raise Fault(f"{path} was written by a newer Famulus (format {manifest['format']}); upgrade Famulus first.")
    for name in names[1:-1]:
        if not (name.startswith("tables/") or (name.startswith("home/") and belongs(name.removeprefix("home/")))):
            raise Fault(f"{path} holds {name!r}, which has no place in a home; use another archive.")
    return manifest


def _fill(config: Config, members: Iterator[archive.Member], revision: str) -> None:
    """The commit comes last. After a crash before it, the same restore can be run again."""
    home, staging = config.home, config.home / f"{PREFIX}restore"
    with ExitStack() as undo:
        undo.callback(shutil.rmtree, staging, ignore_errors=True)
        with filling(config) as connection:
            shutil.rmtree(staging, ignore_errors=True)
            for name in _load(connection, members, revision, staging):
                (_merge_env if name == ENV_FILE else _put)(staging / name, home, name, undo)
        undo.pop_all()
    shutil.rmtree(staging, ignore_errors=True)


def _load(connection: Connection, members: Iterator[archive.Member], revision: str, staging: Path) -> list[str]:
    if older := revision != migrations.REVISIONS[-1]:
        migrations.migrate(connection, revision)
    else:
        migrations.bring_up_to_date(connection)
    tables = {table.name: table for table in rows.tables_at(connection, revision)}
    begun, names, totals = set(), [], {}
    with rows.indexing_afterwards(connection, [*tables]):
        for member, content in members:
            section, _, name = member.name.partition("/")
            if section == "tables":
                table = tables[name.partition("/")[0]]
                if table not in begun:  # a trigger may have filled it
                    begun.add(table)
                    connection.execute(table.delete())
                rows.insert(connection, table, content.read())
            elif section == "home":
                _stage(member, content, staging / name)
                names.append(name)
            elif section == TOTALS:
                totals = json.load(content)
    for name, table in tables.items():
        if connection.scalar(select(func.count()).select_from(table)) != totals[name]["rows"]:
            raise ValueError(name)
        rows.set_last_id(connection, table, totals[name]["last_id"])
    if older:
        migrations.migrate(connection)
    index_queued(connection)
    return names


def _stage(member: TarInfo, content: IO[bytes], staged: Path) -> None:
    staged.parent.mkdir(parents=True, exist_ok=True)
    staged.touch(mode=0o600 | member.mode & 0o100)
    with staged.open("wb") as file:
        shutil.copyfileobj(content, file)
    os.utime(staged, (member.mtime, member.mtime))
    flush(staged)


def _put(staged: Path, home: Path, name: str, undo: ExitStack) -> None:
    target = home / name
    if target.is_file() and filecmp.cmp(staged, target, shallow=False):
        return
    if name in GENERATED and target.is_file():
        undo.callback(write_atomically, target, target.read_bytes())
        write_atomically(target, staged.read_bytes())
        return
    if os.path.lexists(target):
        raise Fault(f"{target} differs from the archive's, and restore never overwrites; move it away.")
    for folder in (home / parent for parent in reversed(Path(name).parents[:-1])):
        if folder.is_symlink():
            raise Fault(f"{folder} is a link, and restore writes only inside the home; move it away.")
        if not folder.exists():
            folder.mkdir(mode=0o700)
            undo.callback(folder.rmdir)
    staged.rename(target)
    undo.callback(target.unlink)
    flush(target.parent)


def _merge_env(staged: Path, home: Path, name: str, undo: ExitStack) -> None:
    """The new home's own lines stay, since they may name its database."""
    target, theirs = home / name, variables.read_env_file(staged)
    lost = {each for each, value in theirs.items() if value == variables.IN_KEYRING and not _in_keyring(home, each)}
    unwanted = lost | variables.read_env_file(target).keys()
    if not theirs.keys() - unwanted:
        return
    if target.exists():
        undo.callback(write_atomically, target, own := read_text(target))
    else:
        undo.callback(target.unlink, missing_ok=True)
        own = ""
    write_atomically(target, (own and own.rstrip("\n") + "\n") + env_without(staged, unwanted))


def _in_keyring(home: Path, name: str) -> bool:
    with suppress(keyring.errors.KeyringError):
        return bool(keyring.get_password(variables.keyring_service(home), name))
    return False
