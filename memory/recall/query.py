"""A question, read for what it is about, and who asks it."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Boolean, ColumnElement, FromClause, bindparam, or_

from memory.events import OWNER
from memory.recall.dates import BYGONE, Period, periods
from memory.recall.terms import fold, is_grammar, terms

LONGEST_QUESTION = 4000
MOST_TERMS = 32
PREFIX = 5  # words that begin with the same letters, this many, are taken to be akin
_WANTS = {
    "when": re.compile(r"\b(?:when|how long|(?:what|which) (?:year|month|day|date))\b|什么时候|いつ"),
    "count": re.compile(r"\bhow (?:many|much|often|old)\b|多少|いくつ"),
    "name": re.compile(r"\b(?:who|where|which|names?|called)\b"),
    "answer": re.compile(
        r"\b(?:what|when|where|which|who|why|how)\b.*\?|^(?:did|do|does|is|was|has|have)\b|[吗呢か哪]|什么"
    ),
    "past": re.compile(r"\b(?:did|was|were|said|told|happened)\b"),
    "recap": re.compile(rf"\b(?:talked|discussed|spoke|summari[sz]e|recap)\b|(?:{BYGONE})[^.!。]*\?"),
    "own": re.compile(r"\b(?:i|my|me)\b|我|私"),
    "yours": re.compile(r"\byou (?:\w+ed|said|told|gave|wrote)\b|\bdid you\b"),
}


@dataclass(frozen=True, slots=True)
class Scope:
    """Which events a search may return."""

    audience: str
    untrusted: bool
    known: Collection[int]

    @property
    def parameters(self) -> dict[str, Any]:
        return {"everyone": self.audience == OWNER, "audience": self.audience, "untrusted": self.untrusted}


def in_scope(table: FromClause) -> ColumnElement[bool]:
    """For a statement that is built once, and run with `Scope.parameters`."""
    visible = or_(bindparam("everyone", type_=Boolean), table.c.audience == bindparam("audience"))
    return visible & or_(bindparam("untrusted", type_=Boolean), ~table.c.untrusted)


@dataclass(slots=True)
class Query:
    text: str
    terms: list[str]
    periods: list[Period]
    wants: set[str]
    now: float
    vector: bytes | None = None

    @classmethod
    def read(cls, question: str, now: datetime) -> "Query":
        text = question[:LONGEST_QUESTION].encode(errors="replace").decode()
        folded = fold(text)
        named, rest = periods(folded, now)
        found = list(dict.fromkeys(terms(rest) or terms(folded)))
        found = [term for term in found if not is_grammar(term)] or found
        if len(found) > MOST_TERMS:  # a long message says what it wants at one end or the other
            found = found[: MOST_TERMS // 2] + found[-MOST_TERMS // 2 :]
        return cls(text, found, named, {name for name, cue in _WANTS.items() if cue.search(folded)}, now.timestamp())

    def as_asked_by(self, speakers: Collection[str]) -> str:
        """People speak of themselves as "I", so a question about a speaker is closer to their words when put so."""
        names = {re.escape(name) for speaker in speakers for name in (speaker, *speaker.split()[:1]) if len(name) > 1}
        if not names:
            return self.text
        pattern = rf"\b(?:{'|'.join(sorted(names, key=len, reverse=True))})\b(['’]s?)?"
        return re.sub(pattern, lambda named: "my" if named[1] else "I", self.text)


def prefix(term: str) -> str:
    """What the term's kin begin with, or "" if it has none."""
    return term[:PREFIX] if len(term) >= PREFIX and term.isalpha() else ""
