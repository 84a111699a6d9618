"""Picks the files that a kind of source is made of, and reads them one item at a time. All of it blocks."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from memory.events import Kind
from memory.imports import agents
from memory.imports.chats import MANIFEST, ChatFile, transcript
from memory.imports.files import DAMAGE, Entry, Listing, damage, decoded
from memory.imports.items import UNCHANGED, Found, Item, LeftOut, Source, SourceKind, Unreadable, thread_of
from memory.imports.notes import note_lines
from memory.imports.records import records
from memory.imports.voices import Voices

PROSE = (".md", ".markdown", ".qmd", ".txt")
RECORDS = (".json", ".jsonl", ".ndjson")
_CONVERSATIONS = re.compile(r"(?:^|/)conversations[^/]*\.json$", re.IGNORECASE)
_PROJECTS = re.compile(r"(?:^|/)(?:projects|projects/[^/]+|memories)\.json$")
_CONFLICT = re.compile(r"\.sync-conflict-\d|\([^()]*conflict(?:ed copy|\b[^()]*\d)[^()]*\)", re.IGNORECASE)
_MISSHAPEN = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


class Reader:
    def __init__(self, source: Source, private: Path, voices: Voices, stack: ExitStack) -> None:
        self._source, self._voices = source, voices
        self._listing = listing = Listing(source, private, stack)
        self.kind = self._choose_kind()
        self._entries = listing.entries if listing.single else self._choose_entries()
        self._bytes_read = 0
        self._bytes = sum(entry.size for entry in self._entries)
        self.present = {thread_of("file", entry.origin) for entry in listing.entries}
        # A folder that is empty or partly unreadable may only be unmounted, so it shows nothing to be deleted.
        mounted = bool(self._entries) or listing.vault
        self.complete = mounted and not source.upload and not any(each.failed for each in listing.left_out)

    @property
    def fraction(self) -> float:
        return min(1, self._bytes_read / (self._bytes or 1))

    def read(self, stamps: Mapping[str, str], again: Callable[[Entry], bool]) -> Iterator[Found]:
        """A file whose stamp is known is not opened, unless `again` says so."""
        yield from self._listing.left_out
        for entry in self._entries:
            before, thread = self._bytes_read, thread_of("file", entry.origin)
            try:
                if stamps.get(thread) == entry.stamp and not again(entry):
                    yield LeftOut(UNCHANGED)
                else:
                    yield from self._file(entry, thread)
            except Unreadable as error:
                yield LeftOut(str(error), entry.name, failed=True)
            except DAMAGE as error:
                yield LeftOut(damage(error), entry.name, failed=True)
            except UnicodeError:
                yield LeftOut("its text is damaged; save it as UTF-8", entry.name, failed=True)
            self._bytes_read = before + entry.size
        if self.kind == "memories":
            yield from agents.skills(self._listing.entries)

    def _choose_kind(self) -> SourceKind:
        kind, listing = self._source.kind, self._listing
        if kind in ("obsidian", "memories") or listing.single:
            return "chat" if kind == "auto" else kind
        if kind == "auto" and listing.vault:
            return "obsidian"
        if kind in ("auto", "openclaw") and (
            agents.is_workspace(listing.entries)
            or any(entry.basename in ("MEMORY.md", "CLAUDE.md", "SKILL.md") for entry in listing.entries)
        ):
            return "memories"
        listing.open_zips()
        if kind != "auto":
            return kind
        if any(_CONVERSATIONS.search(entry.name) for entry in listing.entries):
            names = {entry.basename for entry in listing.entries}
            return "claude" if names & {"users.json", "projects.json"} else "chatgpt"
        return "chat"

    def _choose_entries(self) -> list[Entry]:
        entries = self._listing.entries
        if self.kind == "obsidian":
            chosen = [entry for entry in entries if entry.suffix == ".md"]
        elif self.kind == "memories":
            chosen = agents.memory_files(entries)
        else:
            chosen = [entry for entry in entries if _CONVERSATIONS.search(entry.name) or _PROJECTS.search(entry.name)]
            if self.kind in ("chat", "openclaw") or not chosen:
                chosen = [
                    each for each in entries if each.suffix in PROSE + RECORDS and each.basename != "sessions.json"
                ]
            if self.kind in ("chatgpt", "claude"):
                chosen = [entry for entry in chosen if entry.basename not in ("user.json", "users.json")]
        kept = []
        for entry in chosen:
            if _CONFLICT.search(entry.name):
                self._listing.left_out.append(LeftOut("a copy left by a sync conflict", entry.name))
            elif self.kind != "obsidian" and agents.CREDENTIALS.search(entry.name):
                self._listing.left_out.append(LeftOut("it may hold credentials", entry.name))
            else:
                kept.append(entry)
        return kept

    def _file(self, entry: Entry, thread: str) -> Iterator[Found]:
        if self.kind not in ("obsidian", "memories") and entry.suffix not in PROSE:
            yield from self._records(entry)
            return
        if entry.suffix not in (*PROSE, ".json") or (self.kind == "obsidian" and entry.suffix == ".json"):
            raise Unreadable("it is not a Markdown or text file; for an export, use the kind `auto`")
        text, zone = entry.text(), self._voices.timezone
        if self.kind == "memories":
            text = agents.without_template(text) if entry.basename == "USER.md" else text
            lines = note_lines(entry.name, entry.stem, text, zone, extract=entry.basename not in agents.INSTRUCTIONS)
        else:
            lines = [] if self.kind == "obsidian" else transcript(text, self._voices)
            lines = lines or note_lines(entry.name, entry.stem, text, zone)
        is_note = self.kind not in ("obsidian", "memories") and any(line.kind is Kind.DOCUMENT for line in lines)
        yield Item(thread, "notes" if is_note else self.kind, lines, entry.modified, entry.stamp, entry.name)

    def _records(self, entry: Entry) -> Iterator[Found]:
        if re.fullmatch(r"manifest-.*\.json", entry.basename):
            raise Unreadable(MANIFEST)
        chat = ChatFile("openclaw" if self.kind == "openclaw" else "chat", entry.origin, self._voices)
        before, place = self._bytes_read, ""
        with entry.open() as file, decoded(file) as text:
            try:
                for place, record in records(text, entry.suffix):
                    self._bytes_read = before + file.tell()
                    yield from read_record(chat, record, f"{entry.name}, {place}", entry.modified)
            except Unreadable as error:
                yield LeftOut(str(error), f"{entry.name}, after {place}" if place else entry.name, failed=True)


def read_record(chat: ChatFile, record: object, place: str, modified: float) -> Iterator[Found]:
    try:
        for found in chat.read(record):
            if isinstance(found, Item):
                found.time = found.time or modified
            elif isinstance(found, LeftOut):
                found = replace(found, name=f"{place}: {found.name}" if found.name else place)
            yield found
    except Unreadable as error:
        yield LeftOut(str(error), place, failed=True)
    except _MISSHAPEN:
        yield LeftOut("its fields are not of the usual types", place, failed=True)
