"""Takes events out of the log, and out of whatever the assistant made of them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice

from sqlalchemy import Connection

from memory.events import OWNER, Kind
from memory.forgetting.matching import SOURCES, WRITTEN, Selection, stream, strings_in, written_parts
from memory.tables.log import events, files
from memory.tombstones import words_of

BLANK = "[forgotten]"
OF_A_TURN = (Kind.STEP, Kind.RESULT, Kind.REPLY, Kind.RECEIPT, Kind.NOTICE)
IMPORTED = events.c.thread.startswith("@import:")
FROM_OUTSIDE = ("fetch_url", "web_search")  # the bulk of all results, and never a copy of memory
SHINGLE = 5  # this many words in a row mark a copy


def batches(ids: Collection[int]) -> Iterator[list[int]]:
    remaining = iter(sorted(ids))
    while batch := list(islice(remaining, 500)):
        yield batch


def echoes(connection: Connection, ids: set[int], after: int = 0) -> Selection:
    """The assistant's own events that answered, copied or drew on the given ones, perhaps in other words."""
    if not ids:
        return Selection()
    later = (events.c.id > max(min(ids), after), events.c.kind.in_(OF_A_TURN), ~IMPORTED)
    answering: set[int | None] = set()
    recalled: dict[int, set[int | None]] = defaultdict(set)  # the turns that were shown each event
    quoting: dict[int, set[tuple[int, int | None]]] = defaultdict(set)  # the events and turns that hold each shingle
    for event in stream(connection, *later):
        if not ids.isdisjoint(event.data.get("heard", ())):
            answering.add(event.turn)
        for shown in ids.intersection(span[0] for span in event.data.get("recalled", ())):
            recalled[shown].add(event.turn)
        if event.kind == Kind.RECEIPT or (event.kind == Kind.RESULT and event.data.get("tool") not in FROM_OUTSIDE):
            for shingle in _shingles(event.text[:10_000]):
                quoting[shingle].add((event.id, event.turn))

    copies: set[int] = set()
    marks: dict[int | None, set[str]] = defaultdict(set)  # by turn: words of the forgotten text that it was shown
    for batch in batches(ids if quoting else recalled):
        for source in stream(connection, events.c.id.in_(batch), events.c.kind.in_((*SOURCES, Kind.REPLY))):
            quotes = {
                quote for shingle in (_shingles(source.text) if quoting else ()) for quote in quoting.get(shingle, ())
            }
            copies.update(copy for copy, _ in quotes)
            for turn in recalled.get(source.id, set()) | {turn for _, turn in quotes}:
                marks[turn] |= _marks(source.text)

    found = Selection()
    for event in stream(connection, *later) if answering or marks else ():
        informed = (
            event.turn
            and event.turn in marks
            and marks[event.turn] & _marks(" ".join(strings_in([event.text, written_parts(event)])))
        )
        if event.id in copies or informed or (event.turn and event.turn in answering):
            found.add(event)
    return found


def erase(connection: Connection, selection: Selection, whole_threads: Collection[str] = ()) -> None:
    """A turn's own events are emptied, so that its thread stays a valid history. All others are deleted."""
    for batch in batches(selection.events):
        connection.execute(files.delete().where(files.c.event.in_(batch)))
        emptied, keys = set(), []
        for event in [*stream(connection, events.c.id.in_(batch), ~IMPORTED)]:
            if event.kind in OF_A_TURN and event.turn and event.thread not in whole_threads:
                data = {name: value for name, value in event.data.items() if name not in (*WRITTEN, "files")}
                if "calls" in data:
                    data["calls"] = [{**call, "arguments": "{}"} for call in data["calls"]]
                connection.execute(events.update().where(events.c.id == event.id).values(text=BLANK, data=data))
                emptied.add(event.id)
            elif event.key and event.kind != Kind.RESULT:
                keys.append(event.key)
        connection.execute(events.delete().where(events.c.id.in_(set(batch) - emptied)))
        # A key outlives its event, or a service that delivers the message again would bring it back.
        used = {"thread": "@forgotten", "kind": Kind.INTENT, "text": "", "audience": OWNER, "untrusted": False}
        for key in keys:
            connection.execute(events.insert(), {**used, "key": key, "source": "", "time": 0, "data": {}})
    for thread in selection.threads:
        connection.execute(events.delete().where(events.c.thread == thread, events.c.kind == Kind.SUMMARY))


def _shingles(text: str) -> set[int]:
    words = words_of(text)
    return {hash(tuple(words[start : start + SHINGLE])) for start in range(len(words) - SHINGLE + 1)}


def _marks(text: str) -> set[str]:
    """Words that a paraphrase would keep: numbers, names and long words."""
    return {word.lower() for word in re.findall(r"\w*\d\w*|(?<=[a-z,] )[A-Z]\w+|\w{5,}", text)}
