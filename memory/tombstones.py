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
ACCENT = "[\u0300-\u036f]"
LETTER = rf"(?:[^\W_{UNSPACED}]|[{INDIC}])"
WORD = rf"[{UNSPACED}]|{LETTER}+"  # compiled on first use, because its wide ranges would slow every start


def unaccented(text: str) -> str:
    """Only Latin letters lose their marks."""
    bare = re.sub(f"(?<=[A-Za-z]){ACCENT}+", "", unicodedata.normalize("NFD", text)) if not text.isascii() else text
    return unicodedata.normalize("NFC", bare)


def words_of(text: str) -> list[str]:
    return re.findall(WORD, unaccented(text).lower())


def wording(speaker: str | None, text: str) -> str:
    return " ".join(words_of(f"{speaker or ''} {text}"))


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
        if not self._digests:
            return False
        words = words_of(text) if self._lengths else []
        return any(_digest(["whole:", *whole]) in self._digests for whole in ([thread], words)) or any(
            _digest([*place, *words[start : start + length]]) in self._digests
            for start, word in enumerate(words)
            for length in self._lengths.get(_hint(word), ())
            for place in ((), (thread,))
        )


def bury(
    connection: Connection,
    phrases: Iterable[str] = (),
    whole: Iterable[str] = (),
    local: Iterable[tuple[str, str]] = (),
) -> None:
    """`whole` holds threads' ids and events' `wording`. `local` pairs a thread with a phrase for it alone."""
    rows = {_digest(["whole:", name]): (0, 0) for name in whole}
    for thread, phrase in (*(("", phrase) for phrase in phrases), *local):
        if words := words_of(phrase):
            rows[_digest([thread, *words] if thread else words)] = len(words), _hint(words[0])
    known = set(connection.scalars(select(tombstones.c.digest)))
    if new := [
        {"digest": key, "words": words, "hint": hint} for key, (words, hint) in rows.items() if key not in known
    ]:
        connection.execute(tombstones.insert(), new)


def _digest(words: Sequence[str]) -> str:
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()


def _hint(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) & 0xFF
