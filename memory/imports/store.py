"""Writes items into the log. An event's key is a hash of its content, so storing an item twice adds nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, bindparam, func, select

from memory.batches import batches
from memory.events import OWNER
from memory.imports.items import Item, digest
from memory.log import Log
from memory.tables.imports import import_files, imports
from memory.tables.log import events
from memory.tombstones import Tombstones

Row = dict[str, Any]
INTERLEAVED = 1000  # conversations of a chat file whose place is kept at once
_KNOWN = select(events.c.key).where(events.c.key.in_(bindparam("keys", expanding=True)))
_OF_THREADS = select(events.c.thread, events.c.key).where(events.c.thread.in_(bindparam("threads", expanding=True)))
_DELETE = events.delete().where(events.c.key.in_(bindparam("keys", expanding=True)))
_WITNESS = select(func.min(events.c.id)).where(events.c.thread == bindparam("of")).scalar_subquery()
_STAMP = import_files.insert().values(thread=bindparam("of"), witness=_WITNESS)


@dataclass(slots=True)
class Change:
    """What storing one item takes."""

    item: Item
    add: list[Row]
    delete: list[str]
    forbidden: int


class Rows:
    """Makes the rows of one source's items, in order."""

    def __init__(self, log: Log, number: int) -> None:
        self._clean, self._number = log.clean, number
        self._open: dict[tuple[str, str], tuple[float | None, Counter[str]]] = {}  # the longest unused first

    def of(self, item: Item) -> list[Row]:
        rows = []
        time, repeats = self._open.pop((item.part_of, item.thread), (None, Counter()))
        for line in item.lines:
            text, speaker, data = self._clean(line.text), self._clean(line.speaker), self._clean(line.data)
            if line.time not in (None, time):
                time, repeats = line.time, Counter() if item.part_of else repeats
            # Not the speaker's name, which is the owner's setting in most exports, and may change between runs.
            said = digest(item.thread, line.kind, time, line.untrusted, data.get("extract"), line.text)
            repeats[said] += 1  # a second "yes" is a message of its own
            rows.append(
                {
                    "thread": item.thread,
                    "kind": line.kind.value,
                    "text": text,
                    "audience": OWNER,
                    "untrusted": line.untrusted,
                    "speaker": speaker,
                    "source": item.source,
                    "time": time or item.time,
                    "key": f"import:{said}:{repeats[said]}",
                    "data": {"import": self._number, **data},
                }
            )
        if item.part_of:
            self._open[item.part_of, item.thread] = time, repeats
            if len(self._open) > INTERLEAVED:
                del self._open[next(iter(self._open))]
        return rows


def compare(connection: Connection, batch: Sequence[tuple[Item, list[Row]]]) -> list[Change]:
    known = _known(connection, [row["key"] for _, rows in batch for row in rows])
    held: dict[str, set[str]] = {item.thread: set() for item, _ in batch if item.stamp}
    for thread, key in connection.execute(_OF_THREADS, {"threads": list(held)}):
        held[thread].add(key)
    changes, forbids = [], Tombstones.load(connection).forbids
    for item, rows in batch:
        new = [row for row in rows if row["key"] not in known]
        known.update(row["key"] for row in new)
        allowed = [row for row in new if not forbids(f"{row['speaker'] or ''} {row['text']}", thread=item.thread)]
        stale = held.get(item.thread, set()) - {row["key"] for row in rows}
        changes.append(Change(item, allowed, sorted(stale), len(new) - len(allowed)))
    return changes


def add(connection: Connection, rows: Sequence[Row], number: int) -> None:
    """Checks again, since another run may have stored them, or the import have been forgotten."""
    known = _known(connection, [row["key"] for row in rows])
    if _exists(connection, number) and (new := [row for row in rows if row["key"] not in known]):
        connection.execute(events.insert(), new)


def delete(connection: Connection, keys: Sequence[str]) -> None:
    connection.execute(_DELETE, {"keys": keys})


def stamp(connection: Connection, files: Sequence[tuple[str, str]], number: int) -> None:
    """Takes each file's thread and stamp."""
    if _exists(connection, number):
        connection.execute(import_files.delete().where(import_files.c.thread.in_([thread for thread, _ in files])))
        connection.execute(_STAMP, [{"of": thread, "stamp": mark, "import_id": number} for thread, mark in files])


def stamps(connection: Connection) -> dict[str, str]:
    vouched = select(import_files.c.thread, import_files.c.stamp).where(import_files.c.witness.is_not(None))
    return {thread: mark for thread, mark in connection.execute(vouched)}  # noqa: C416  (a result has `keys`)


def files_of(connection: Connection, number: int) -> set[str]:
    return set(connection.scalars(select(import_files.c.thread).where(import_files.c.import_id == number)))


def retract(connection: Connection, threads: Sequence[str]) -> None:
    connection.execute(import_files.delete().where(import_files.c.thread.in_(threads)))
    connection.execute(events.delete().where(events.c.thread.in_(threads)))


def _exists(connection: Connection, number: int) -> bool:
    return connection.scalar(select(imports.c.id).where(imports.c.id == number)) is not None


def _known(connection: Connection, keys: list[str]) -> set[str]:
    return {key for part in batches(keys) for key in connection.scalars(_KNOWN, {"keys": part})}
