"""Turns grounded claims, and the links of notes, into rows."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase

from sqlalchemy import Connection, select

from memory import blocks
from memory.events import OWNER, Event
from memory.extraction.claims import Claim
from memory.graph.names import KINDS, ME, TOPIC, Scope, key_of, period_of, relation_of, split_label
from memory.graph.writer import Name, Writer
from memory.learnings import Learning, learn
from memory.summaries import entity_branch, period_branch, touch
from memory.tables.graph import entities

MOST_LINKS = 200
NAME_CHARS = 200
_FIRST_PERSON = frozenset({ME, "i", "my", "myself", "we", "speaker", "the speaker"})
_OWNER_WORDS = frozenset({"", "owner", "the owner", "user", "the user", "you", "human", ME})
_PRONOUNS = frozenset({"he", "she", "it", "they", "him", "her", "them", "this", "that", "you"})
_SAME_KIND = {"organization": "organisation", "company": "organisation", "city": "place", "location": "place"}


@dataclass(frozen=True, slots=True)
class Licence:
    """What one batch may change beyond the graph."""

    owner: str  # their name
    proven: Collection[int] = ()  # the events that are certainly the owner's own words
    tools: Collection[str] = ()
    core: bool = False


def speaker_of(event: Event, owner: str) -> Name:
    speaker = event.speaker or ""
    if event.audience == OWNER and not event.untrusted and key_of(speaker) in {*_OWNER_WORDS, key_of(owner)}:
        return Name(owner if key_of(owner) else "Owner", kind="person", aliases=(ME,))
    return Name(speaker[:NAME_CHARS] if key_of(speaker) else "Someone", kind="person")


def store_claims(connection: Connection, event: Event, claims: Sequence[Claim], licence: Licence) -> int:
    """Returns how many were kept."""
    reading = _Reading(connection, event, licence)
    kept = sum(reading.take(claim) for claim in sorted(claims, key=lambda claim: "entity" not in claim.fields))
    if ids := reading.writer.newly_mentioned:
        kinds = connection.execute(select(entities.c.id, entities.c.kind).where(entities.c.id.in_(ids)))
        touch(connection, Scope.of(event), [period_branch(event.time), *(entity_branch(*row) for row in kinds)])
    return kept


def store_links(connection: Connection, event: Event) -> None:
    """Links make no summary stale, or an import would cause model calls that nobody agreed to."""
    title, links = event.data.get("title"), event.data.get("links")
    if not (isinstance(title, str) and key_of(title) and isinstance(links, list)):
        return
    writer = Writer(connection, event)
    note = writer.mention(Name(title[:NAME_CHARS], kind="note"), title[:NAME_CHARS])
    for link in links[:MOST_LINKS]:
        name = re.split(r"[#|]", str(link))[0].rpartition("/")[2].removesuffix(".md").strip()[:NAME_CHARS]
        if key_of(name) and (target := writer.mention(Name(name, kind="note"), f"[[{name}]]")) != note:
            writer.state(note, "links to", name, target, f"[[{name}]]")


class _Reading:
    def __init__(self, connection: Connection, event: Event, licence: Licence) -> None:
        self._connection, self._event, self._licence = connection, event, licence
        self._speaker = speaker_of(event, licence.owner)
        self._declared: dict[str, Name] = {}
        self.writer = Writer(connection, event)

    def take(self, claim: Claim) -> bool:
        if claim.text("relation"):
            return self._fact(claim)
        if label := claim.text("entity"):
            if name := self._name(claim, label, claim.text("kind")):
                name = replace(name, aliases=[*name.aliases, *filter(claim.names, _proper(claim.texts("aliases")))])
                self._declared |= {key_of(each): name for each in (name.name, *name.aliases)}
                self.writer.mention(name, claim.quote)
            return bool(name)
        if claim.text("lesson") or claim.text("solution"):
            return self._learning(claim)
        if claim.text("block"):
            return self._core(claim)
        if topic := claim.text("topic"):
            self.writer.mention(Name(topic, kind=TOPIC), claim.quote)
        return bool(topic)

    def _name(self, claim: Claim, label: str, kind: str = "") -> Name | None:
        """A name counts only if the source uses it, or another name of the same entity."""
        name, detail = split_label(label)
        key = key_of(name)
        if key in _FIRST_PERSON or (key == key_of(self._speaker.name) and not detail):
            return self._speaker
        if key in _OWNER_WORDS:
            return self._speaker if ME in self._speaker.aliases and key else None
        if key in self._declared and not detail:
            return self._declared[key]
        kind = _SAME_KIND.get(kind.lower(), kind.lower())
        found = Name(name, detail, kind if kind in KINDS and kind != TOPIC else "other")
        if key not in _PRONOUNS and claim.names(name):
            return found
        for known in self.writer.called(name):
            if said := next(filter(claim.names, self.writer.aliases_of(known.id)), None):
                return Name(said, known.detail, known.kind)
        return None

    def _fact(self, claim: Claim) -> bool:
        value, relation, kind = claim.text("object"), relation_of(claim.text("relation")), claim.text("kind")
        subject = self._name(claim, claim.text("subject") or claim.text("entity"))
        other = self._name(claim, value, kind) if value else None
        if not subject or not (other or claim.supports(value)) or other == subject:
            return False
        one = self.writer.mention(subject, claim.quote)
        known = other and (kind or other is self._speaker or self.writer.called(other.name))
        target = self.writer.mention(other, claim.quote) if other and known else None
        since = claim.text("since") if period_of(claim.text("since")) else ""
        traits = {"sole": claim.flag("sole"), "ended": claim.flag("ended"), "since": since}
        self.writer.state(one, relation, other.name if other and target else value, target, claim.quote, **traits)
        return True

    def _learning(self, claim: Claim) -> bool:
        solution = claim.text("solution")
        text, topic = (solution, claim.text("problem")) if solution else (claim.text("lesson"), claim.text("about"))
        if self._event.id not in self._licence.proven or not claim.supports(f"{text} {topic}"):
            return False
        tool = claim.text("tool") if claim.text("tool") in self._licence.tools else ""
        learn(self._connection, self._event, claim.quote, Learning(text, tool, topic, bool(solution)))
        return True

    def _core(self, claim: Claim) -> bool:
        label, text, licence = claim.text("block"), claim.text("add"), self._licence
        theirs = licence.core and self._event.id in licence.proven
        if allowed := theirs and label in blocks.SELF_UPDATING and claim.supports(text):
            blocks.suggest(self._connection, label, text, claim.text("replaces"), self._event)
        return allowed


def _proper(names: Sequence[str]) -> list[str]:
    return [name for name in names if key_of(name) not in {*_PRONOUNS, *_FIRST_PERSON, *ascii_lowercase}]
