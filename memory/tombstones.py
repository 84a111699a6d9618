"""Hashes of what was forgotten, so that importing the same file again does not bring it back."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import Self

from sqlalchemy import Connection, select

from memory.tables.tombstones import tombstones

# Scripts that put no space between words, and Korean, which puts none between a name and its particle.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs, which are all that tells many words apart
LETTER = rf"(?:[^\W_{UNSPACED}]|[{INDIC}])"
WORD = rf"[{UNSPACED}]|{LETTER}+"  # compiled on first use, because its wide ranges would slow every start


def words_of(text: str) -> list[str]:
    return re.findall(WORD, unicodedata.normalize("NFC", text).lower())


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

    def forbids(self, text: str, *, thread: str, key: str = "") -> bool:
        if self._digests and any(_digest(["whole:", name]) in self._digests for name in (thread, key)):
            return True
        words = words_of(text) if self._lengths else []
        return any(
            _digest(words[start : start + length]) in self._digests
            for start, word in enumerate(words)
            for length in self._lengths.get(_hint(word), ())
        )


def bury(connection: Connection, phrases: Iterable[str] = (), whole: Iterable[str] = ()) -> None:
    """`whole` holds the ids of threads and the keys of events."""
    rows = {_digest(["whole:", name]): (0, 0) for name in whole}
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
