"""Summaries of very long files. The whole file stays searchable, but only its summary is offered for extraction."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from memory.events import Kind
from memory.faults import Fault
from memory.frontmatter import split_front_matter
from memory.imports.items import THREAD_PREFIX, Files, Item, Line, digest
from memory.imports.passages import passages
from memory.section import CommaList, Section
from memory.tombstones import Tombstones

FOLDER = "import-summaries"


class SummarySettings(Section):
    command: str
    sources: CommaList[str]
    min_chars: NonNegativeInt
    chunk_chars: PositiveInt
    max_chunks: PositiveInt
    seconds: PositiveFloat
    model_fallback: bool


def summary_file(thread: str) -> str:
    return f"{FOLDER}/{thread.removeprefix(THREAD_PREFIX)}.md"


@dataclass(frozen=True)
class Summaries:
    settings: SummarySettings
    home: Files
    summarise: Callable[[str], Awaitable[str]]

    def suits(self, item: Item) -> bool:
        return bool(item.stamp and item.lines) and sum(len(line.text) for line in item.lines) >= self.settings.min_chars

    async def add_to(self, item: Item, tombstones: Tombstones) -> Item:
        """Takes the summary on disk, with the owner's edits, if the file has not changed since it was written."""
        settings, name = self.settings, summary_file(item.thread)
        chunks: list[list[Line]] = [[]]
        for line in (line for line in item.lines if not tombstones.forbids(_labelled(line), thread=item.thread)):
            if chunks[-1] and sum(len(each.text) for each in (*chunks[-1], line)) > settings.chunk_chars:
                chunks.append([])
            chunks[-1].append(line)
        if not chunks[0]:
            return item
        covered = [line for chunk in chunks[: settings.max_chunks] for line in chunk]
        version = digest(*(line.text for line in covered))
        page = split_front_matter(self.home.read(name) or "")
        if page.properties.get("version") != version:
            if self.home.encrypted:
                raise Fault("a summary is a plain file, and this home is encrypted")
            texts = ("\n\n".join(map(_labelled, chunk)) for chunk in chunks[: settings.max_chunks])
            written = "\n\n".join([(await self.summarise(text)).strip() for text in texts])
            await self.home.write(name, f"---\nversion: {version}\n---\n# {item.name}\n\n{written}\n")
            page = split_front_matter(self.home.read(name) or "")
        first, done = item.lines[0], {id(line) for line in covered}
        summary = [
            Line(Kind.DOCUMENT, text, None, first.time, first.untrusted, {**first.data, "links": links})
            for text, links in passages("Summary", page.body)
        ]
        whole = [
            replace(each, data={**each.data, "extract": False}) if id(each) in done else each for each in item.lines
        ]
        return replace(item, lines=[*summary, *whole])

    async def discard(self, threads: Sequence[str]) -> None:
        for name in map(summary_file, threads):
            if self.home.read(name) is not None:
                await self.home.delete(name)


def _labelled(line: Line) -> str:
    return f"{line.speaker}: {line.text}" if line.speaker else line.text
