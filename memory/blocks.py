"""Core memory: six short blocks that are always in the owner's prompt."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, get_args

from sqlalchemy import ColumnElement, Connection, func, select

from memory.database import Database
from memory.events import Event
from memory.graph.names import key_of
from memory.tables.blocks import block_lines, block_versions
from memory.tables.log import events

Label = Literal["human", "persona", "active_projects", "active_goal", "preferences", "current_focus"]
LABELS: tuple[Label, ...] = get_args(Label)
SELF_UPDATING = ("human", "active_projects", "preferences", "current_focus")
KEPT_VERSIONS = 50
BLOCK_CHARS = 1000


class Author(StrEnum):
    OWNER = "owner"
    PALACE = "palace"
    LETTA = "letta"
    AUTOMATIC = "automatic"


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    author: str
    event: int | None = None


@dataclass(frozen=True, slots=True)
class Version:
    id: int
    label: str
    author: str
    time: float
    lines: list[Line]

    @property
    def text(self) -> str:
        return text_of(self.lines)


def text_of(lines: Sequence[Line]) -> str:
    return "\n".join(line.text for line in lines)


def extended(lines: Sequence[Line], more: Sequence[Line]) -> list[Line]:
    """With each of `more` that is new and fits."""
    kept = list(lines)
    for line in more:
        if len(text_of([*kept, line])) <= BLOCK_CHARS and key_of(line.text) not in {key_of(old.text) for old in kept}:
            kept.append(line)
    return kept


def current(connection: Connection) -> dict[str, Version]:
    newest = select(func.max(block_versions.c.id)).group_by(block_versions.c.label)
    return {version.label: version for version in _versions(connection, block_versions.c.id.in_(newest))}


def change(connection: Connection, label: str, author: Author, edit: Callable[[list[Line]], list[Line]]) -> bool:
    """Stores a new version, unless `edit` leaves the text as it was."""
    before = version.lines if (version := current(connection).get(label)) else []
    after = edit(list(before))
    sources = set(connection.scalars(select(events.c.id).where(events.c.id.in_([line.event or 0 for line in after]))))
    after = [line for line in after if line.event is None or line.event in sources]
    if text_of(after) == text_of(before):
        return False
    new = block_versions.insert().values(label=label, author=author, time=time.time()).returning(block_versions.c.id)
    number = connection.execute(new).scalar_one()
    for line in after:
        connection.execute(
            block_lines.insert().values(version=number, text=line.text, author=line.author, event=line.event)
        )
    same = block_versions.c.label == label
    kept = select(block_versions.c.id).where(same).order_by(block_versions.c.id.desc()).limit(KEPT_VERSIONS)
    connection.execute(block_versions.delete().where(same, block_versions.c.id.not_in(kept)))
    return True


def suggest(connection: Connection, label: str, text: str, replaces: str, event: Event) -> None:
    """An automatic edit. It never touches a line that the owner wrote, nor undoes what they did since `event`."""
    versions = _versions(connection, block_versions.c.label == label)
    if any(version.author == Author.OWNER and version.time > event.time for version in versions):
        return
    used = {line.event for version in versions[1:] for line in version.lines}
    if versions and event.id in used - {line.event for line in versions[0].lines}:  # its line has been replaced since
        return

    def edit(lines: list[Line]) -> list[Line]:
        new = Line(text, Author.AUTOMATIC, event.id)
        if any(key_of(line.text) == key_of(text) for line in lines):
            return lines
        kept = [line for line in lines if line.author == Author.OWNER or key_of(line.text) != key_of(replaces)]
        for oldest in [line for line in kept if line.author == Author.AUTOMATIC]:
            if len(text_of([*kept, new])) > BLOCK_CHARS:
                kept.remove(oldest)
        return [*kept, new] if len(text_of([*kept, new])) <= BLOCK_CHARS else lines

    change(connection, label, Author.AUTOMATIC, edit)


class Blocks:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def current(self) -> dict[str, Version]:
        """A block that was never written is absent."""
        return await self._database.read(current)

    async def history(self, label: str) -> list[Version]:
        """The newest first."""
        return await self._database.read(lambda connection: _versions(connection, block_versions.c.label == label))

    async def change(self, label: str, author: Author, edit: Callable[[list[Line]], list[Line]]) -> bool:
        return await self._database.write(lambda connection: change(connection, label, author, edit))


def _versions(connection: Connection, where: ColumnElement[bool]) -> list[Version]:
    heads = connection.execute(select(block_versions).where(where).order_by(block_versions.c.id.desc()))
    versions = {row.id: Version(row.id, row.label, row.author, row.time, []) for row in heads}
    for row in connection.execute(
        select(block_lines).where(block_lines.c.version.in_(versions)).order_by(block_lines.c.id)
    ):
        versions[row.version].lines.append(Line(row.text, row.author, row.event))
    return list(versions.values())
