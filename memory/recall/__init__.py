"""Searches the event log and packs the best passages into a budget of characters."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import Connection, text

from memory.database import Database
from memory.events import OWNER, Event
from memory.log import fetch
from memory.recall.terms import terms
from memory.section import Section
from memory.tables.log import events

CANDIDATES = 60
LONGEST_PASSAGE = 600
LABEL_CHARS = 30  # the date and punctuation that frame a passage in a prompt

_MATCHING = text(
    f"""SELECT events.* FROM words JOIN events ON events.id = words.rowid
    WHERE words MATCH :match AND (:everything OR audience = :audience) ORDER BY rank, id DESC LIMIT {CANDIDATES}"""
).columns(*events.c)


class RecallSettings(Section):
    automatic_chars: int


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage of an event. The log keeps where it lies, never a copy of it."""

    event: Event
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.event.text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]
    withheld: int  # untrusted matches that were left out


class Recall:
    def __init__(self, database: Database, settings: RecallSettings) -> None:
        self._database = database
        self.settings = settings

    async def search(
        self, question: str, audience: str, max_chars: int, *, untrusted: bool, known: Collection[int] = ()
    ) -> Found:
        """The best passages that `audience` may see, but for the events that the asker already has."""
        words = terms(question)

        def matching(connection: Connection) -> list[Event]:
            match = " OR ".join(f'"{word}"' for word in words)
            return fetch(connection, _MATCHING, match=match, everything=audience == OWNER, audience=audience)

        fresh = [event for event in await self._database.read(matching) if event.id not in known] if words else []
        allowed = [event for event in fresh if untrusted or not event.untrusted]
        return Found(_pack(allowed, words, max_chars), len(fresh) - len(allowed))

    async def catch_up(self) -> None:
        """Returns once everything stored so far is indexed. Triggers see to the words."""

    async def rebuild(self) -> None:
        """Makes the indexes again from the log."""
        await self._database.execute(text("INSERT INTO words (words) VALUES ('optimize')"))

    async def relevant(
        self, message: str, audience: str, max_chars: int, *, untrusted: bool, known: Collection[int]
    ) -> Found:
        """What is worth putting in front of the model beside a new message."""
        return await self.search(message, audience, max_chars, untrusted=untrusted, known=known)


def _pack(ranked: list[Event], words: list[str], max_chars: int) -> list[Hit]:
    hits, seen = [], set()
    for event in ranked:
        hit = _passage(event, words)
        cost = hit.end - hit.start + len(event.speaker or "") + LABEL_CHARS
        if cost <= max_chars and hit.text not in seen:
            hits.append(hit)
            seen.add(hit.text)
            max_chars -= cost
    return hits


def _passage(event: Event, words: list[str]) -> Hit:
    if len(event.text) <= LONGEST_PASSAGE:
        return Hit(event, 0, len(event.text))
    lowered = event.text.lower()
    first = min((place for word in words if (place := lowered.find(word)) >= 0), default=0)
    start = max(0, min(first - LONGEST_PASSAGE // 4, len(event.text) - LONGEST_PASSAGE))
    return Hit(event, start, start + LONGEST_PASSAGE)
