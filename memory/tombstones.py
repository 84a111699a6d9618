"""Hashes of what was forgotten, so that importing the same file again does not bring it back."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import Self

from sqlalchemy import Connection, select

from memory.tables.tombstones import tombstones

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # scripts that put no space between words
_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).lower())


class Tombstones:
    def __init__(self, rows: Iterable[tuple[str, int, int]]) -> None:
        self._digests: set[str] = set()
        self._lengths: dict[int, set[int]] = {}  # by hint
        for digest, words, hint in rows:
            self._digests.add(digest)
            if words:
                self._lengths.setdefault(hint, set()).add(words)

    @classmethod
    def load(cls, connection: Connection) -> Self:
        return cls((digest, words, hint) for digest, words, hint in connection.execute(select(tombstones)))

    def forbids(self, text: str, *, thread: str) -> bool:
        if self._digests and _digest(["thread:", thread]) in self._digests:
            return True
        words = words_of(text) if self._lengths else []
        return any(
            _digest(words[start : start + length]) in self._digests
            for start, word in enumerate(words)
            for length in self._lengths.get(_hint(word), ())
        )


def bury(connection: Connection, phrases: Iterable[str] = (), threads: Iterable[str] = ()) -> None:
    rows = {_digest(["thread:", thread]): (0, 0) for thread in threads}
    rows |= {_digest(words): (len(words), _hint(words[0])) for words in map(words_of, phrases) if words}
    known = set(connection.scalars(select(tombstones.c.digest)))
    if new := [
        {"digest": key, "words": words, "hint": hint} for key, (words, hint) in rows.items() if key not in known
    ]:
        connection.execute(tombstones.insert(), new)


def _digest(words: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()


def _hint(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) & 0xFF
