"""Finds what the assistant made of some events."""

import re
from collections import defaultdict

from sqlalchemy import Connection

from memory.batches import batches
from memory.events import Event, Kind
from memory.forgetting.matching import IMPORTED, OF_A_TURN, SOURCES, Selection, stream, strings_in, written_parts
from memory.tables.log import events
from memory.tombstones import words_of

FROM_OUTSIDE = ("fetch_url", "web_search")  # the bulk of all results, and never a copy of memory
SHINGLE = 5  # this many words in a row mark a copy
MOST_SHINGLES = 200_000  # held at once


def echoes(connection: Connection, ids: set[int], after: int = 0) -> Selection:
    """The assistant's own events that answered, copied or drew on the given ones, perhaps in other words."""
    if not ids:
        return Selection()
    later = (events.c.id > max(min(ids), after), events.c.kind.in_(OF_A_TURN), ~IMPORTED)
    trail = _Trail(connection, ids)
    for event in stream(connection, *later):
        trail.read(event)
    trail.compare()

    found = Selection()
    for batch in batches(trail.copies):
        for event in stream(connection, events.c.id.in_(batch)):
            found.add(event)
    for turns in batches(trail.answering | trail.marks.keys()):
        for event in stream(connection, *later, events.c.turn.in_(turns)):
            written = " ".join(strings_in([event.text, written_parts(event)]))
            if event.turn in trail.answering or trail.marks[event.turn or 0] & _marks(written):
                found.add(event)
    return found


class _Trail:
    """Where some events have turned up since. Turns go by their numbers, and 0 stands for none."""

    def __init__(self, connection: Connection, ids: set[int]) -> None:
        self._connection, self._ids = connection, ids
        self.copies: set[int] = set()
        self.answering: set[int] = set()
        self.marks: dict[int, set[str]] = defaultdict(set)  # by turn: words of the forgotten text that it was shown
        self._recalled: dict[int, set[int]] = defaultdict(set)  # the turns that were shown each event
        self._quoting: dict[int, list[tuple[int, int]]] = defaultdict(list)  # the events and turns with each shingle
        self._held = 0

    def read(self, event: Event) -> None:
        turn = event.turn or 0
        if not self._ids.isdisjoint(event.data.get("heard", ())):
            self.answering.add(turn)
        for shown in self._ids.intersection(span[0] for span in event.data.get("recalled", ())):
            self._recalled[shown].add(turn)
        if event.kind == Kind.RECEIPT or (event.kind == Kind.RESULT and event.data.get("tool") not in FROM_OUTSIDE):
            place, shingles = (event.id, turn), _shingles(event.text[:10_000])
            for shingle in shingles:
                self._quoting[shingle].append(place)
            self._held += len(shingles)
            if self._held > MOST_SHINGLES:
                self.compare()

    def compare(self) -> None:
        """Holds what has been read so far against the events themselves, and lets go of it."""
        quoting, recalled = self._quoting, self._recalled
        for batch in batches(self._ids if quoting else recalled):
            for source in stream(self._connection, events.c.id.in_(batch), events.c.kind.in_((*SOURCES, Kind.REPLY))):
                quotes = {quote for shingle in _shingles(source.text) for quote in quoting.get(shingle, ())}
                self.copies.update(copy for copy, _ in quotes)
                for turn in recalled.get(source.id, set()) | {turn for _, turn in quotes}:
                    self.marks[turn] |= _marks(source.text)
        quoting.clear()
        recalled.clear()
        self._held = 0


def _shingles(text: str) -> set[int]:
    words = words_of(text)
    return set(map(hash, zip(*(words[start:] for start in range(SHINGLE)), strict=False)))


def _marks(text: str) -> set[str]:
    """Words that a paraphrase would keep: numbers, names and long words."""
    return {word.lower() for word in re.findall(r"\w*\d\w*|(?<=[a-z,] )[A-Z]\w+|\w{5,}", text)}
