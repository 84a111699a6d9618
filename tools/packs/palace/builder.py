"""Writes the palace notes, files remembered facts in them, and syncs them into core memory."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, select

from agent.assistant import Assistant
from agent.bus import Update
from agent.ledger import Account
from agent.palace import FOLDERS, edit_note, read_note
from agent.prompts import prompt
from memory import bookmarks, palace
from memory.blocks import Author, Blocks, Line, extended, text_of
from memory.derived import CHANGED
from memory.events import OWNER, Kind
from memory.graph import find_entities, involving, read_facts
from memory.graph.names import CLEAN, ME
from memory.learnings import read_learnings
from memory.palace import FILED, GENERATED, INBOX, ROOMS, Room
from memory.tables.graph import entities
from memory.tables.log import events
from memory.tables.notes import remembered

RECALLED_CHARS = 5000
MOST_KNOWN = 60
PAUSE_SECONDS = 1
Record = tuple[int, float | None, str]  # an event, when it was said, and what


class Builder:
    def __init__(self, assistant: Assistant, configured: Path | None) -> None:
        self._assistant, self._configured = assistant, configured
        self._blocks = Blocks(assistant.database)
        self._writing = asyncio.Lock()

    async def folder(self) -> Path | None:
        """None until the owner has configured or built the palace."""
        used = await self._assistant.state.get(FOLDERS)
        return self._configured or (Path(used[-1]) if used else None)

    async def run(self) -> None:
        """Files each fact soon after it is remembered."""
        while True:
            with self._assistant.bus.subscribe() as news:
                if folder := await self.folder():
                    await self._file(folder)
                await news.wait()
            await asyncio.sleep(PAUSE_SECONDS)

    async def build(self, folder: Path, account: Account, *, save: bool) -> str:
        if save:
            await self._file(folder, everything=await self._use(folder))
        report = [f"{'Wrote the palace in' if save else 'Dry run; nothing is written to'} {folder}."]
        for room in ROOMS:
            previous = await self._edit(
                folder, room.name, lambda note: palace.rewrite(note, GENERATED, list), save=False
            )
            lines = await self._generate(room, previous, account)
            note = await self._edit(folder, room.name, partial(_generated, lines), save=save)
            report.append(f"\n**{room.name}.md**, generated lines: {len(lines)}")
            report += [] if save else [f"- {palace.parse(line).text}" for line in lines]
            if room.block:
                report.append(await self._sync(room.block, note, save=save))
        return "\n".join(report)

    async def _generate(self, room: Room, note: str, account: Account) -> list[str]:
        assistant, zone = self._assistant, self._assistant.settings.owner.timezone
        previous = palace.section(note, GENERATED)
        records = await assistant.database.read(_known)
        found = await assistant.recall.search(room.query, OWNER, RECALLED_CHARS, untrusted=False)
        # The assistant's words are no source, and nor are these notes if they were imported with a vault.
        hits = [hit for hit in found.hits if hit.event.kind != Kind.REPLY and "<!-- #" not in hit.event.text]
        records += [(hit.event.id, hit.event.time, f"{hit.event.speaker or 'note'}: {hit.text}") for hit in hits]
        kept = [line for line in map(palace.parse, previous) if line.event]
        lines = previous
        offered = {event for event, _, _ in records} | {line.event or 0 for line in kept}
        if records:
            parts = [f"The note is about {assistant.settings.owner.name or 'the owner'}, and holds {room.purpose}."]
            parts += ["Previous lines:", *(f"- {line.text} [#{line.event}]" for line in kept)] if kept else []
            parts += ["Records:"]
            parts += [
                f"[#{n}] {f'{datetime.fromtimestamp(when, zone).date()} ' if when else ''}{text}"
                for n, when, text in records
            ]
            answer = await assistant.models.write("memory", prompt("palace"), "\n".join(parts), account)
            lines = palace.cited(answer, offered) or ([] if answer.strip(" .\n").upper() == "NONE" else previous)
        alive = await assistant.database.read(partial(_clean, offered))  # something may have been forgotten meanwhile
        return [line for line in lines if palace.parse(line).event in (*alive, None)]

    async def _sync(self, label: str, note: str, *, save: bool) -> str:
        """Lines from the last sync give way; the block's other lines stay."""
        stated = [
            Line(self._assistant.log.clean(line.text), line.author, line.event) for line in palace.statements(note)
        ]

        def edit(lines: list[Line]) -> list[Line]:
            return extended([line for line in lines if line.author != Author.PALACE], stated)

        if not save:
            held = (await self._blocks.current()).get(label)
            return f"The block {label} would be:\n{text_of(edit(held.lines if held else [])) or '(empty)'}"
        if changed := await self._blocks.change(label, Author.PALACE, edit):
            self._assistant.bus.publish(Update(CHANGED))
        return f"The block {label} is {'updated' if changed else 'unchanged'}."

    async def _file(self, folder: Path, *, everything: bool = False) -> None:
        database = self._assistant.database
        start = 0 if everything else await database.read(lambda connection: bookmarks.position(connection, FILED))
        unfiled = events.c.id.in_(select(remembered.c.event).where(remembered.c.event > start))  # a join reads the log
        query = select(events).where(unfiled, CLEAN.holds(events)).order_by(events.c.id)
        if not (new := await self._assistant.log.select(query)):
            return
        await self._use(folder)
        current = {row.event for row in await database.rows(select(remembered))}
        rooms = defaultdict(list)
        for fact in new:
            rooms[palace.room_for(fact.text)].append(palace.bullet(fact.text, fact.id))
        for room in ("preferences", "active_projects", INBOX):
            await self._edit(folder, room, partial(_filed, rooms[room], current), save=True)
        await database.write(lambda connection: bookmarks.move(connection, FILED, new[-1].id))

    async def _use(self, folder: Path) -> bool:
        """Records the folder for forgetting, before anything is written to it. Returns whether the palace has moved."""
        used: list[str] = await self._assistant.state.get(FOLDERS, [])
        if moved := used[-1:] != [str(folder)]:
            await asyncio.to_thread(read_note, folder, INBOX)  # a folder that cannot be read is refused here
            await self._assistant.state.set(FOLDERS, [*(each for each in used if each != str(folder)), str(folder)])
        return moved

    async def _edit(self, folder: Path, room: str, edit: Callable[[str], str], *, save: bool) -> str:
        async with self._writing:
            return await asyncio.to_thread(edit_note, folder, room, edit, save=save)


def _generated(lines: list[str], note: str) -> str:
    return palace.rewrite(note, GENERATED, lambda _: lines, create=True)


def _filed(new: list[str], current: Collection[int], note: str) -> str:
    """A fact that a newer one of its name has replaced goes."""

    def edit(lines: list[str]) -> list[str]:
        kept = [line for line in lines if (event := palace.parse(line).event) is None or event in current]
        return [*dict.fromkeys([*kept, *new])]

    return palace.rewrite(note, FILED, edit)


def _known(connection: Connection) -> list[Record]:
    """What the graph and the learnings say of the owner."""
    owners = find_entities(connection, ME, CLEAN.holds(entities), limit=1)
    stated = read_facts(connection, involving(owners[0].id), limit=MOST_KNOWN) if owners else []
    records: list[Record] = [(f.event, f.time, f"{f.text}{'' if f.current else ' (no longer so)'}") for f in stated]
    lessons = [each for each in read_learnings(connection, CLEAN) if not each.solution]
    return records + [(each.event, None, f"wants: {each.line}") for each in lessons[: MOST_KNOWN // 3]]


def _clean(ids: Collection[int], connection: Connection) -> set[int]:
    return set(connection.scalars(select(events.c.id).where(events.c.id.in_(ids), ~events.c.untrusted)))
