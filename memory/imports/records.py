"""Streams the records of a JSON or JSON Lines file, holding one at a time.

It rests on the standard decoder, which takes the halves of emoji that exports hold.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from memory.imports.items import NOT_UTF8, Unreadable

CHUNK = 1 << 20
LARGEST_RECORD = 100_000_000
TOO_LARGE = f"a record is larger than {LARGEST_RECORD // 10**6} MB"
LISTS = ("conversations", "chats", "sessions")
MARGIN = 32  # this near the buffer's end, a number or an escape may have been cut in two
_TOKEN = re.compile(r"\S")
_WHOLE_LINE = re.compile(r"\s*(?:.*\n\s*)?^\{.*\}[ \t]*\n", re.MULTILINE)  # the first or the second


def records(file: IO[str], suffix: str) -> Iterator[tuple[str, Any]]:
    """Each record with its place. A bad one comes as an `Unreadable`; one that hides the rest raises it."""
    start = file.read(1 << 16)
    file.seek(0)
    spread_out = re.match(r"\s*(\[|\{\s*\n|\{[^\n]*\[\s*\n)", start)
    if not spread_out and (suffix in (".jsonl", ".ndjson") or _WHOLE_LINE.match(start)):
        return _lines(file)
    return ((f"record {number}", record) for number, record in enumerate(_Document(file).records(), 1))


def _lines(file: IO[str]) -> Iterator[tuple[str, Any]]:
    for number, line in enumerate(iter(lambda: file.readline(LARGEST_RECORD), ""), 1):
        if len(line) == LARGEST_RECORD:
            raise Unreadable(TOO_LARGE)
        if line := line.strip().removeprefix("\ufeff").removesuffix(","):
            try:
                record = _checked(json.loads(line, strict=False), line)
            except (ValueError, RecursionError):
                record = Unreadable("it is not valid JSON")
            listed = next((record[key] for key in LISTS if key in record), None) if isinstance(record, dict) else None
            for each in listed if isinstance(listed, list) else [record]:
                yield f"line {number}", each


def _checked(record: Any, written: str) -> Any:
    try:
        written.encode()
    except UnicodeEncodeError:
        return Unreadable(NOT_UTF8)
    return record


class _Document:
    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._buffer, self._place = "", 0
        self._decoder = json.JSONDecoder(strict=False)

    def records(self) -> Iterator[Any]:
        while self._peek():
            if self._take("["):
                yield from self._elements()
            elif self._take("{"):
                yield from self._object()
            else:
                raise Unreadable("it is not valid JSON")

    def _elements(self) -> Iterator[Any]:
        while not self._take("]"):
            yield self._value()
            self._take(",")

    def _object(self) -> Iterator[Any]:
        """The list inside it, or else the object itself."""
        members, listed = {}, False
        while not self._take("}"):
            key = str(self._value())
            self._take(":")
            if key in LISTS and self._take("["):
                listed = True
                yield from self._elements()
            else:
                members[key] = self._value()
            self._take(",")
        if not listed:
            yield next((value for value in members.values() if isinstance(value, Unreadable)), members)

    def _value(self) -> Any:
        self._peek()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._buffer, self._place)
            except json.JSONDecodeError as error:
                if not (error.msg.startswith("Unterminated") or len(self._buffer) - error.pos < MARGIN):
                    raise Unreadable("its JSON is broken from here on") from None
                if not self._fill():
                    raise Unreadable("its JSON ends too soon; download or save it again") from None
            except (ValueError, RecursionError):
                raise Unreadable("its JSON is broken from here on") from None
            else:
                if len(self._buffer) - end >= MARGIN or not self._fill():
                    start, self._place = self._place, end
                    return _checked(value, self._buffer[start:end])

    def _peek(self) -> str:
        while not (token := _TOKEN.search(self._buffer, self._place)):
            self._place = len(self._buffer)
            if not self._fill():
                return ""
        self._place = token.start()
        return token[0]

    def _take(self, token: str) -> bool:
        found = self._peek() == token
        self._place += found
        return found

    def _fill(self) -> bool:
        held = len(self._buffer) - self._place
        if held >= LARGEST_RECORD:
            raise Unreadable(TOO_LARGE)
        if more := self._file.read(max(CHUNK, min(held, LARGEST_RECORD - held))):
            self._buffer, self._place = self._buffer[self._place :] + more, 0
        return bool(more)
