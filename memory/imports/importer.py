"""Runs an import: reads a batch off the event loop, compares it with the log, and writes what is new."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial

from memory.batches import batches
from memory.database import Database
from memory.faults import Fault, StorageFault
from memory.imports import agents, store
from memory.imports.catalog import CANCELLED, DONE, INTERRUPTED, PARTIAL, Catalog
from memory.imports.files import Entry
from memory.imports.items import EMPTY, FORGOTTEN, NAME_TAKEN, UNCHANGED, Files, Found, Item, LeftOut, Skill, Source
from memory.imports.reader import Reader
from memory.imports.report import Report
from memory.imports.summaries import Summaries
from memory.imports.voices import Voices
from memory.log import Log
from memory.tombstones import Tombstones

BATCH_ITEMS = 1000
BATCH_CHARS = 300_000
WRITE_ROWS = 250
WRITE_CHARS = 80_000
SKILLS = "skills-review"


@dataclass
class Importer:
    """One run, over one source or several."""

    database: Database
    log: Log
    home: Files
    voices: Voices
    summaries: Summaries
    limit: int | None = None
    dry_run: bool = False
    on_progress: Callable[[str], None] = lambda text: None
    report: Report = field(default_factory=Report)

    async def run(self, sources: Sequence[Source]) -> Report:
        """Raises a Fault if there is nothing to import in any of them."""
        report, faults = self.report, []
        report.dry_run = self.dry_run
        places = await asyncio.to_thread(lambda: [place for source in sources for place in agents.places(source)])
        for source in places:
            try:
                await self._source(source)
            except StorageFault:
                raise
            except Fault as fault:
                faults.append(fault)
                report.leave_out(LeftOut(str(fault).rstrip("."), failed=True))
            if report.stopped:
                return report
        if not report.usable:
            raise faults[0] if faults else Fault(_nothing_in(sources, report))
        return report

    async def _source(self, source: Source) -> None:
        report, catalog, state = self.report, Catalog(self.database), INTERRUPTED
        before, usable = report.counts, report.usable

        def counts() -> dict[str, int]:
            return {"percent": report.percent} | {name: count - before[name] for name, count in report.counts.items()}

        with ExitStack() as stack:
            reader = await asyncio.to_thread(lambda: Reader(source, self.home.folder.resolve(), self.voices, stack))
            earlier = next((each.id for each in await catalog.list() if each.path == source.origin), 0)
            number = earlier if self.dry_run else await catalog.begin(reader.kind, source.origin)
            try:
                found = reader.read(await self.database.read(store.stamps), partial(self._is_summarised, source))
                rows = store.Rows(self.log, number)
                while not report.stopped and (batch := await asyncio.to_thread(_take, found)):
                    await self._batch(source, batch, rows, number)
                    report.percent = int(100 * reader.fraction)
                    self.on_progress(report.progress)
                    if not self.dry_run and not await catalog.note(number, counts()):
                        report.stopped = CANCELLED
                if not report.stopped:
                    report.percent = 100
                    await self._retract(reader, number)
                state = PARTIAL if report.stopped else DONE
            finally:
                if state == DONE and report.usable == usable and not earlier and not self.dry_run:
                    await catalog.drop(number)
                elif not self.dry_run:
                    report.imports.append(number)
                    await catalog.note(number, counts(), state)

    async def _batch(self, source: Source, batch: list[Found], rows: store.Rows, number: int) -> None:
        items: list[Item] = []
        for found in batch:
            if isinstance(found, LeftOut):
                self.report.leave_out(found)
            elif isinstance(found, Skill):
                await self._skill(found)
            elif source.summarise and self.summaries.suits(found) and self._has_room(len(items)):
                items.append(await self._summarised(found))
            else:
                items.append(found)
        if not items:
            return
        made = await asyncio.to_thread(lambda: [(item, rows.of(item)) for item in items])
        changes = [
            change for change in await self.database.read(partial(store.compare, batch=made)) if self._count(change)
        ]
        if self.dry_run:
            return
        # In this order, a crash leaves no stamp on a file that is half stored, and no event that is not its file's.
        files = [(change.item.thread, change.item.stamp) for change in changes if change.item.stamp]
        if files:
            await self.database.write(partial(store.stamp, files=[(thread, "") for thread, _ in files], number=number))
        for new in _portions([row for change in changes for row in change.add]):
            await self.database.write(partial(store.add, rows=new, number=number))
        for keys in batches((key for change in changes for key in change.delete), WRITE_ROWS):
            await self.database.write(partial(store.delete, keys=keys))
        if files:
            await self.database.write(partial(store.stamp, files=files, number=number))

    def _count(self, change: store.Change) -> bool:
        """Returns whether to store it."""
        report, changed = self.report, bool(change.add or change.delete)
        if report.stopped or (changed and not self._has_room()):
            report.stopped = "limit"
            return False
        report.events += len(change.add)
        if change.item.counted and changed:
            report.imported += 1
        elif change.item.counted:
            report.leave_out(LeftOut(FORGOTTEN if change.forbidden else UNCHANGED if change.item.lines else EMPTY))
        return True

    def _has_room(self, waiting: int = 0) -> bool:
        return self.limit is None or self.report.imported + waiting < self.limit

    def _is_summarised(self, source: Source, entry: Entry) -> bool:
        """Such a file is read even if unchanged: it may have no summary yet, or the owner may have edited that."""
        return source.summarise and entry.size >= self.summaries.settings.min_chars

    async def _summarised(self, item: Item) -> Item:
        try:
            if not self.dry_run:
                item = await self.summaries.add_to(item, await self.database.read(Tombstones.load))
            self.report.summarised += 1
        except Fault as fault:
            self.report.leave_out(LeftOut(f"kept with no summary: {str(fault).rstrip('.')}", item.name, failed=True))
        return item

    async def _skill(self, skill: Skill) -> None:
        files = {f"{SKILLS}/{skill.name}/{name}": self.log.clean(text) for name, text in skill.files.items()}
        if "SKILL.md" not in skill.files:
            self.report.leave_out(LeftOut("its SKILL.md is too large, or is not UTF-8 text", skill.name, failed=True))
        elif here := {self.home.read(f"{folder}/{skill.name}/SKILL.md") for folder in (SKILLS, "skills")} - {None}:
            same = files[f"{SKILLS}/{skill.name}/SKILL.md"].splitlines() in [(text or "").splitlines() for text in here]
            self.report.leave_out(LeftOut(UNCHANGED) if same else LeftOut(NAME_TAKEN, skill.name))  # it may be edited
        elif (await self.database.read(Tombstones.load)).forbids("\n".join(files.values()), thread=""):
            self.report.leave_out(LeftOut(FORGOTTEN))
        elif not self._has_room():
            self.report.stopped = "limit"
        else:
            for name in [] if self.dry_run else sorted(files, key=lambda name: name.endswith("/SKILL.md")):
                await self.home.write(name, files[name])
            self.report.imported += 1
            self.report.skills += 1

    async def _retract(self, reader: Reader, number: int) -> None:
        gone = sorted(await self.database.read(partial(store.files_of, number=number)) - reader.present)
        if reader.complete:
            self.report.removed += len(gone)
            for threads in [] if self.dry_run else batches(gone, 25):
                await self.summaries.discard(threads)
                await self.database.write(partial(store.retract, threads=threads))


def _take(found: Iterator[Found]) -> list[Found]:
    batch: list[Found] = []
    lines = chars = 0
    for each in found:
        batch.append(each)
        if isinstance(each, Item):
            lines, chars = lines + len(each.lines), chars + sum(len(line.text) for line in each.lines)
        if len(batch) >= BATCH_ITEMS or lines >= BATCH_ITEMS or chars >= BATCH_CHARS:
            break
    return batch


def _portions(rows: list[store.Row]) -> Iterator[list[store.Row]]:
    """A write indexes its text before it commits, and every conversation waits for it meanwhile."""
    portion: list[store.Row] = []
    chars = 0
    for row in rows:
        portion.append(row)
        if (chars := chars + len(row["text"])) >= WRITE_CHARS or len(portion) >= WRITE_ROWS:
            yield portion
            portion, chars = [], 0
    if portion:
        yield portion


def _nothing_in(sources: Sequence[Source], report: Report) -> str:
    where = ", ".join(source.upload or source.origin for source in sources)
    if not (reasons := report.reasons()):
        return f"Nothing to import in {where}: it holds no notes or conversations; check the path and the kind."
    examples = "".join(f" ({name})" for name in reasons[0]["examples"][:1] if name not in where)
    return f"Nothing to import in {where}: {reasons[0]['reason']}{examples}."
