"""How names and relations are compared."""

import re
import unicodedata
from calendar import monthrange, timegm
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Table, and_, true

from memory.events import OWNER, Event, visible_to
from memory.recall.terms import STOP_WORDS
from memory.tombstones import INDIC, UNSPACED

ME = "me"  # an alias of the owner
TOPIC = "topic"
KINDS = ("person", "organisation", "place", "project", "tool", "event", TOPIC, "note", "other")
WORD = rf"(?:[^\W_]|[{INDIC}])+"
LONGEST_NAME = 4  # words, when names are looked for in running text

_LABEL = re.compile(r"(.+?)\s*\(([^()]+)\)")
_SAME_RELATION = {  # "lived in" is not here, since it says nothing of today
    **dict.fromkeys(("live in", "living in", "moved to", "resides in", "relocated to"), "lives in"),
    **dict.fromkeys(("work at", "works for", "work for", "employed by", "employed at"), "works at"),
}
SOLE_RELATIONS = frozenset({"lives in", "married to", "born on", "born in", "address", "age"})


@dataclass(frozen=True, slots=True)
class Scope:
    """Text of different scopes never meets in one model call, one entity or one summary."""

    audience: str
    untrusted: bool

    @classmethod
    def of(cls, event: Event) -> "Scope":
        return cls(event.audience, event.untrusted)

    def holds(self, table: Table) -> ColumnElement[bool]:
        return and_(table.c.audience == self.audience, table.c.untrusted == self.untrusted)

    def sees(self, table: Table) -> ColumnElement[bool]:
        """For a reader, `untrusted` adds those rows to the clean ones."""
        return and_(visible_to(self.audience, table.c.audience), true() if self.untrusted else ~table.c.untrusted)


CLEAN = Scope(OWNER, False)  # the owner's own


def key_of(text: str) -> str:
    return " ".join(re.findall(rf"{WORD}[+#]*", unicodedata.normalize("NFKC", text).casefold()))


def contains(key: str, part: str) -> bool:
    """Whether one key holds another as whole words, in scripts that have spaces."""
    return bool(part) and (part in key if re.search(f"[{UNSPACED}]", key) else f" {part} " in f" {key} ")


def keys_in(text: str) -> set[str]:
    """Every run of words that could be a name."""
    words = key_of(text).split()
    keys = {" ".join(words[at : at + size]) for size in range(1, LONGEST_NAME + 1) for at in range(len(words))}
    for run in re.findall(f"[{UNSPACED}]+", text):
        keys.update(run[at : at + size] for size in range(2, LONGEST_NAME + 1) for at in range(len(run)))
    return keys - {ME}


def stems(text: str) -> set[str]:
    """The first letters of each word that carries meaning, and each character of a script without spaces."""
    words = key_of(re.sub(f"([{UNSPACED}])", r" \1 ", text)).split()
    return {word.removesuffix("s")[:5] for word in words if word not in STOP_WORDS}


def label_of(name: str, detail: str) -> str:
    return f"{name} ({detail})" if detail else name


def split_label(label: str) -> tuple[str, str]:
    found = _LABEL.fullmatch(label.strip())
    return (found[1], found[2].strip()) if found else (label.strip(), "")


def relation_of(text: str) -> str:
    return _SAME_RELATION.get(key := key_of(text), key)


def period_of(date: str) -> tuple[int, int] | None:
    """The first and the last second of "2024", "2024-03" or "2024-03-01", in UTC. None for anything else."""
    if not (found := re.fullmatch(r"([12]\d{3})(?:-(0[1-9]|1[0-2])(?:-(0[1-9]|[12]\d|3[01]))?)?", date)):
        return None
    year, month, day = (int(part or 0) for part in found.groups())
    last = (year, month or 12, day or monthrange(year, month or 12)[1])
    return timegm((year, month or 1, day or 1, 0, 0, 0)), timegm((*last, 23, 59, 59))


def source_row(event: Event, quote: str) -> dict[str, object]:
    """The columns that every derived row has."""
    scope = {"audience": event.audience, "untrusted": event.untrusted}
    return {"event": event.id, "quote": quote, "time": event.time, **scope}
