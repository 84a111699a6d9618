"""Which events a request to forget is about."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from string import ascii_lowercase
from typing import Any

from sqlalchemy import ColumnElement, Connection, LargeBinary, Text, cast, func, or_, select

from memory.events import Event, Kind
from memory.faults import Fault
from memory.tables.log import events
from memory.tombstones import ACCENT, INDIC, LETTER, UNSPACED, WORD, unaccented, words_of

SOURCES = (Kind.MESSAGE, Kind.ATTACHMENT, Kind.FACT, Kind.NOTE, Kind.DOCUMENT)
OF_A_TURN = (Kind.STEP, Kind.RESULT, Kind.REPLY, Kind.RECEIPT, Kind.NOTICE)
IMPORTED = events.c.thread.startswith("@import:")
WRITTEN = ("reasoning", "receipt", "label", "title", "links", "name", "subject", "origin", "action")
SHORTEST_PHRASE = 2
ACCENTED = "[\u00c0-\u036f\u1e00-\u1eff]"
ESCAPED = "u[01][0-3eE][0-9a-fA-F][0-9a-fA-F]"  # the same, as JSON may write them


@dataclass
class Selection:
    events: set[int] = field(default_factory=set)
    threads: set[str] = field(default_factory=set)  # those that hold any of the events
    messages: int = 0  # the events that a person would count
    samples: list[str] = field(default_factory=list)
    clean_samples: list[str] = field(default_factory=list)  # for where a model will read them

    def add(self, event: Event, sample: str = "") -> None:
        if event.id not in self.events:
            self.events.add(event.id)
            self.threads.add(event.thread)
            if event.kind in (*SOURCES, Kind.REPLY) or event.source == "job":
                self.messages += 1
                for kept in (self.samples,) if event.untrusted else (self.samples, self.clean_samples):
                    kept += [sample or event.text[:100]] if len(kept) < 5 else []

    def include(self, other: "Selection") -> None:
        self.events |= other.events
        self.threads |= other.threads


def phrase_pattern(*phrases: str) -> re.Pattern[str]:
    """Whole words in any letter case and with any accents, whatever punctuation or space stands between them."""
    forms = []
    for phrase in phrases:
        if len("".join(words_of(phrase))) < SHORTEST_PHRASE:
            raise Fault("Give the words to forget: at least two letters or digits.")
        words = re.findall(WORD, unaccented(phrase))
        for form in ("NFC", "NFD"):
            first, *rest = (_with_any_accents(unicodedata.normalize(form, word)) for word in words)
            spaced = [not re.match(f"[{UNSPACED}]", word) for word in words]
            joined = "".join(
                rf"(?:[^\w{INDIC}]|_){{{int(a and b)},8}}{word}"
                for a, b, word in zip(spaced, spaced[1:], rest, strict=False)
            )
            forms.append(f"(?<!{LETTER})" * spaced[0] + first + joined + f"(?!{LETTER})" * spaced[-1])
    return re.compile("|".join(dict.fromkeys(forms)), re.IGNORECASE)


def _with_any_accents(word: str) -> str:
    """A pattern, for a word that has none."""
    return "".join(
        f"[{mark}{forms}]{ACCENT}*+" if (forms := _accented(mark.lower())) else re.escape(mark) for mark in word
    )


@cache
def _accented(letter: str) -> str:
    latin = map(chr, (*range(0xC0, 0x250), *range(0x1E00, 0x1F00))) if letter in ascii_lowercase else ()
    return "".join(form for form in latin if unaccented(form).lower() == letter)


def strings_in(value: Any) -> Iterator[str]:
    """Every text within JSON. A call's arguments are JSON within JSON, so their escapes are undone too."""
    if isinstance(value, str):
        yield value
        if "\\" in value:
            yield re.sub(r"\\u([0-9a-fA-F]{4})|\\[nrt]", lambda m: chr(int(m[1], 16)) if m[1] else " ", value)
    elif isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from strings_in(item)


def holds(value: Any, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(text) for text in strings_in(value))


def stream(connection: Connection, *where: ColumnElement[bool]) -> Iterator[Event]:
    query = select(events).where(*where).order_by(events.c.id).execution_options(yield_per=100)
    return (Event(*row) for row in connection.execute(query))


def select_phrase(connection: Connection, phrase: str, into: Selection, after: int = 0) -> None:
    pattern = phrase_pattern(phrase)
    # The database sifts by the longest run of plain letters, and lets through whatever has an accent.
    sieve = max(re.findall(r"[A-Za-z0-9]+", unaccented(phrase)), key=len, default="")
    likely = or_(*(_may_hold(connection, column, sieve) for column in (events.c.text, cast(events.c.data, Text))))
    for event in stream(connection, events.c.id > after, likely):
        if match := pattern.search(event.text):
            into.add(event, " ".join(event.text[max(match.start() - 40, 0) : match.end() + 40].split()))
        elif holds(written_parts(event), pattern):
            into.add(event)


def _may_hold(connection: Connection, text: ColumnElement[str], sieve: str) -> ColumnElement[bool]:
    if connection.dialect.name != "sqlite":
        return text.ilike(f"%{sieve}%") | text.regexp_match(f"{ACCENTED}|{ESCAPED}")
    like, glob = text.bool_op("LIKE"), text.bool_op("GLOB")  # `ilike` would have SQLite copy each row
    wide = func.length(cast(text, LargeBinary)) > func.length(text)  # GLOB is slow, so a quick test goes before each
    return like(f"%{sieve}%") | (wide & glob(f"*{ACCENTED}*")) | (glob("*\\u*") & glob(f"*{ESCAPED}*"))


def written_parts(event: Event) -> list[Any]:
    """What people or the model wrote in `data`, as opposed to the names and numbers that code keeps there."""
    calls = [call["arguments"] for call in event.data.get("calls", ())]
    return [calls, *(event.data.get(name) for name in WRITTEN)]
