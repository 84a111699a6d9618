"""Everything as plain files, for people and for other programs."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from sqlalchemy import Connection, func, select

from memory import migrations
from memory.drafts import PREFIX
from memory.events import Kind
from memory.faults import Fault
from memory.tables import metadata, search
from memory.tables.blocks import block_lines, block_versions
from memory.tables.log import events, files
from memory.tables.notes import notes, remembered
from server.backup import rows
from server.backup.access import reach_existing
from server.backup.files import home_files
from server.config import Config
from server.settings import agent_settings

INDEXES = (search.passages, search.unindexed, search.dropped, search.embedder)
SPOKEN = (Kind.MESSAGE, Kind.ATTACHMENT, Kind.REPLY, Kind.COMMAND, Kind.RECEIPT, Kind.DOCUMENT)


def export(config: Config, folder: Path) -> None:
    transaction, zone = reach_existing(config), agent_settings(config).owner.timezone
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Fault(f"{folder} exists and is not an empty folder; name a new one.")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=PREFIX) as name, transaction(writes=False) as connection:
            migrations.bring_up_to_date(connection)
            draft = Path(name)
            _tables(connection, draft / "tables")
            _conversations(connection, draft / "conversations", zone)
            for file in rows.stream(connection, select(files)):
                _new(draft / "attachments" / _file_name(file.id, file.name)).write_bytes(file.content)
            with _new(draft / "memory.md").open("w", encoding="utf-8") as page:
                page.writelines(_memory(connection))
            for own in home_files(config.home, lambda _: None):
                if "/" in own or own == "approvals.yaml":  # the other files at the top are settings and secrets
                    shutil.copyfile(config.home / own, _new(draft / "home" / own))
            for made in [*draft.iterdir()]:
                made.rename(folder / made.name)
    except OSError as error:
        raise Fault(f"Cannot export to {folder} ({error}); check its permissions and the free space.") from None


def _tables(connection: Connection, folder: Path) -> None:
    for table in (table for table in metadata.sorted_tables if table not in INDEXES):
        with _new(folder / f"{table.name}.jsonl").open("wb") as file:
            file.writelines(rows.pieces(connection, table, binary=False))


def _conversations(connection: Connection, folder: Path, zone: tzinfo) -> None:
    query = select(*events.c["thread", "speaker", "kind", "time", "text"]).where(events.c.kind.in_(SPOKEN))
    spoken = rows.stream(connection, query.order_by(events.c.thread, events.c.id))
    for number, (thread, said) in enumerate(groupby(spoken, itemgetter(0)), 1):
        with _new(folder / f"{_file_name(number, thread)}.md").open("w", encoding="utf-8") as page:
            page.write(f"# {thread}\n")
            for _, speaker, kind, time, text in said:
                when = datetime.fromtimestamp(time, zone).isoformat(" ", "minutes")
                page.write(f"\n**{speaker or kind.capitalize()}**, {when}\n\n{text}\n")


def _memory(connection: Connection) -> Iterator[str]:
    yield "# Memory\n"
    newest = select(block_versions.c.label, func.max(block_versions.c.id)).group_by(block_versions.c.label)
    sections = {
        f"Core memory: {label}": select(block_lines.c.text).filter_by(version=version).order_by(block_lines.c.id)
        for label, version in sorted(connection.execute(newest))
    }
    texts = select(events.c.text).order_by(events.c.id)
    sections["Remembered"] = texts.join(remembered)
    sections["Notes"] = texts.join(notes).where(~notes.c.done)
    sections["Notes that are done"] = texts.join(notes).where(notes.c.done)
    for title, query in sections.items():
        yield f"\n## {title}\n\n"
        yield from ("- " + text.replace("\n", "\n  ") + "\n" for text in connection.scalars(query))


def _file_name(number: int, name: str) -> str:
    return f"{number}-" + re.sub(r"[^\w.-]+", "-", name).strip("-.")[-60:]


def _new(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    return path
