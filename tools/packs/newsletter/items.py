"""An item of news, and what makes two of them the same."""

import re
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import urlsplit

TITLE_CHARS, SUMMARY_CHARS = 200, 600
SAME_TITLE = 0.8
_PAPER = re.compile(r"(?:(?:export\.)?arxiv\.org/(?:abs|pdf|html)|huggingface\.co/papers)/(\d{4}\.\d{4,5})")
_TRACKING = re.compile(r"=|^(atom|rss|comments|more)\b")
_FILLER = frozenset(
    ("a", "an", "and", "at", "by", "for", "from", "in", "is", "its", "of", "on", "the", "to", "via", "with")
)


@dataclass(frozen=True)
class Item:
    """Its words are `plain`, and its links clean."""

    source: str
    title: str
    url: str
    summary: str = ""
    time: float | None = None
    votes: int = 0
    about: str = ""  # the link that it discusses

    @cached_property
    def mark(self) -> "Mark":
        return Mark(frozenset(_identity(link) for link in (self.url, self.about) if link), words_of(self.title))


@dataclass(frozen=True, slots=True)
class Mark:
    """What a piece of news is known by."""

    links: frozenset[str]
    words: frozenset[str]

    def likeness(self, other: "Mark") -> float:
        shared = len(self.words & other.words)
        return shared and shared / (len(self.words) + len(other.words) - shared)

    def same(self, other: "Mark") -> bool:
        if not self.links.isdisjoint(other.links):
            return True
        # Titles that differ in a number, such as a version or a date, are different news.
        return self.likeness(other) >= SAME_TITLE and not re.search(r"\d", "".join(self.words ^ other.words))


def words_of(title: str) -> frozenset[str]:
    untagged = re.sub(r"^\(\w{1,10}\) ", "", title)  # as in Reddit's [R] and [News]
    return frozenset(re.findall(r"\d+(?:\.\d+)+|\w+", untagged.casefold())) - _FILLER


def _identity(link: str) -> str:
    parts = urlsplit(link)
    place = re.sub(r"^(www|m|old)\.", "", parts.netloc) + parts.path.rstrip("/")
    if paper := _PAPER.match(place):
        return f"arxiv:{paper[1]}"
    entry = "" if _TRACKING.search(parts.fragment) else parts.fragment  # a changelog's entries share one page
    return f"{place}?{'&'.join(sorted(parts.query.split('&')))}#{entry}"
