"""Reads a model's answer. Nothing in it is believed unless code finds its quote in the source."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from memory.events import Event
from memory.extraction.sources import Passage
from memory.graph.names import WORD, contains, key_of, stems
from memory.tombstones import unaccented

MOST_CLAIMS = 150
QUOTE_CHARS = 300
FIELD_CHARS = 200
_FLAT_OBJECT = re.compile(r'\{(?:[^{}"]|"(?:[^"\\\n]|\\.)*+")*+\}')
_NOT_JSON = re.compile(r'("(?:[^"\\]|\\.)*+")|//.*|,(?=\s*[}\]])|\b(True|False|None)\b')
_LITERALS = {"True": "true", "False": "false", "None": "null"}
_SAME_KEY = {"predicate": "relation", "relationship": "relation", "evidence": "quote", "type": "kind"}
_ELLIPSIS = re.compile(r"\.{3}|…")
LOOSE_WORDS, FIRM_WORDS = 2, 3  # how many words of a quote may be wrong at each end, and how many must be right


@dataclass(frozen=True, slots=True)
class Claim:
    fields: dict[str, Any]
    event: Event
    quote: str  # in the source's own spelling
    source: str  # the key of the passage, without accents

    def text(self, name: str) -> str:
        return _text(self.fields.get(name))

    def texts(self, name: str) -> list[str]:
        listed = self.fields.get(name)
        return [text for item in listed[:5] if (text := _text(item))] if isinstance(listed, list) else []

    def flag(self, name: str) -> bool:
        return str(self.fields.get(name)).lower() in ("true", "yes", "1")

    def names(self, name: str) -> bool:
        return contains(self.source, unaccented(key_of(name)))

    def supports(self, text: str) -> bool:
        """Whether a rewording shares anything with the quote."""
        return bool(stems(unaccented(text)) & stems(unaccented(self.quote)))


def objects(answer: str) -> Iterator[dict[str, Any]]:
    """The innermost JSON objects, so that fences, wrappers, chatter and a cut-off end do no harm."""
    for found in _FLAT_OBJECT.finditer(answer[:100_000]):
        try:
            fields = json.loads(_NOT_JSON.sub(lambda part: part[1] or _LITERALS.get(part[2], ""), found[0]))
        except (ValueError, RecursionError):
            continue
        fields = {key.strip().lower(): value for key, value in fields.items()}
        yield {_SAME_KEY[key]: value for key, value in fields.items() if key in _SAME_KEY} | fields


def grounded(items: Sequence[dict[str, Any]], batch: Sequence[Passage]) -> list[Claim]:
    claims, keys = [], [unaccented(key_of(passage.text)) for passage in batch]
    texts = [_bare(passage.text) for passage in batch]
    for fields in items[:MOST_CLAIMS]:
        quote = fields.get("quote")
        found: list[tuple[int, str]] = []
        for pattern in _patterns(_bare(quote[:QUOTE_CHARS])) if isinstance(quote, str) else ():
            matches = enumerate(map(pattern.search, texts))
            if found := [(at, batch[at].text[match.start() : match.end()]) for at, match in matches if match]:
                break
        # Words that were said twice belong to the passage that the model named, or else to the last.
        for at, said in [each for each in found if str(each[0] + 1) == str(fields.get("n"))] or found[-1:]:
            claims.append(Claim(fields, batch[at].event, " ".join(said.split()), keys[at]))
    return claims


def _bare(text: str) -> str:
    """Without accents, and with every character in its place."""
    return text.translate({ord(mark): unaccented(mark)[0] for mark in set(text)})


def _patterns(quote: str) -> Iterator[re.Pattern[str]]:
    """The quote as it is, and then as models get it wrong: with a gap, or with other words at its ends."""

    def exact(words: Sequence[str]) -> str:
        return r"[\W_]{1,10}".join(words)

    words = re.findall(WORD, quote)
    if len("".join(words)) < 2:
        return
    yield re.compile(exact(words), re.IGNORECASE)
    if len(parts := [re.findall(WORD, part) for part in _ELLIPSIS.split(quote)]) == 2 and all(parts):
        yield re.compile(rf"\b{exact(parts[0])}\b.{{1,{FIELD_CHARS}}}?\b{exact(parts[1])}", re.IGNORECASE)
    for start, cut in sorted(product(range(LOOSE_WORDS + 1), repeat=2), key=sum)[1:]:
        kept, lost = words[start : len(words) - cut], words[:start] + words[len(words) - cut :]
        # Only words that carry no meaning may be wrong, or "I work at Acme" would vouch for "I work at Acme Bank".
        if len(kept) >= FIRM_WORDS and not stems(" ".join(lost)):
            yield re.compile(rf"\b{exact(kept)}\b", re.IGNORECASE)


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    text = " ".join(str(value).replace("\0", "").encode(errors="replace").decode().split())
    return text if len(text) <= FIELD_CHARS and key_of(text) else ""
