"""Reads a model's answer. Nothing in it is believed unless code finds its quote in the source."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from memory.events import Event
from memory.extraction.sources import Passage
from memory.graph.names import WORD, contains, key_of, stems

MOST_CLAIMS = 150
QUOTE_CHARS = 300
FIELD_CHARS = 200
_FLAT_OBJECT = re.compile(r'\{(?:[^{}"]|"(?:[^"\\\n]|\\.)*+")*+\}')


@dataclass(frozen=True, slots=True)
class Claim:
    fields: dict[str, Any]
    event: Event
    quote: str  # in the source's own spelling
    source: str  # the key of the passage

    def text(self, name: str) -> str:
        return _text(self.fields.get(name))

    def texts(self, name: str) -> list[str]:
        listed = self.fields.get(name)
        return [text for item in listed[:5] if (text := _text(item))] if isinstance(listed, list) else []

    def flag(self, name: str) -> bool:
        return self.fields.get(name) in (True, "true")

    def names(self, name: str) -> bool:
        return contains(self.source, key_of(name))

    def supports(self, text: str) -> bool:
        """Whether a rewording shares anything with the quote."""
        return bool(stems(text) & stems(self.quote))


def objects(answer: str) -> Iterator[dict[str, Any]]:
    """The innermost JSON objects, so that fences, wrappers, chatter and a cut-off end do no harm."""
    for found in _FLAT_OBJECT.finditer(answer[:100_000]):
        try:
            yield json.loads(found[0])
        except (ValueError, RecursionError):
            continue


def grounded(items: Sequence[dict[str, Any]], batch: Sequence[Passage]) -> list[Claim]:
    claims, keys = [], [key_of(passage.text) for passage in batch]
    for fields in items[:MOST_CLAIMS]:
        quote = fields.get("quote")
        words = re.findall(WORD, quote[:QUOTE_CHARS]) if isinstance(quote, str) else []
        if len("".join(words)) < 2:
            continue
        pattern = re.compile(r"[\W_]{1,10}".join(words), re.IGNORECASE)
        found = [(at, match[0]) for at, passage in enumerate(batch) if (match := pattern.search(passage.text))]
        # Words that were said twice belong to the passage that the model named, or else to the last.
        for at, said in [each for each in found if each[0] + 1 == fields.get("n")] or found[-1:]:
            claims.append(Claim(fields, batch[at].event, " ".join(said.split()), keys[at]))
    return claims


def _text(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return ""
    text = " ".join(str(value).replace("\0", "").encode(errors="replace").decode().split())
    return text if len(text) <= FIELD_CHARS and key_of(text) else ""
