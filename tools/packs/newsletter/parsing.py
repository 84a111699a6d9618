"""Reads what the sources send. It is slow to import and to run, so both happen off the event loop."""

import calendar
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

import feedparser  # type: ignore[import-untyped]
from bs4 import BeautifulSoup

from memory.faults import Fault
from tools.fetching import Page
from tools.packs.newsletter.items import SUMMARY_CHARS, TITLE_CHARS, Item
from tools.packs.newsletter.text import clean_link, plain

MOST_ITEMS = 100
HUB = "https://huggingface.co"


def parse(kind: str, source: str, page: Page) -> list[Item]:
    """The newest items that have a title and a usable link."""
    raw = _feed(source, page) if kind == "feed" else _hub(kind, source, page)
    cleaned = map(_cleaned, sorted(raw, key=lambda item: -(item.time or 0))[:MOST_ITEMS])
    return [item for item in cleaned if item.title and item.url]


def _cleaned(item: Item) -> Item:
    title, summary = plain(item.title, TITLE_CHARS), plain(item.summary, SUMMARY_CHARS)
    return replace(item, title=title, summary=summary, url=clean_link(item.url), about=clean_link(item.about))


def _feed(source: str, page: Page) -> Iterator[Item]:
    media_type = f"application/xml; charset={page.charset}" if page.charset else "application/xml"
    headers = {"content-location": page.url, "content-type": media_type}
    feed = feedparser.parse(io.BytesIO(page.body), response_headers=headers)  # bare bytes could name a file
    if not feed.get("version"):
        raise Fault("it is not an RSS or Atom feed")
    for entry in feed.entries:
        body = _soup(entry.get("summary_detail") or next(iter(entry.get("content", ())), {}))
        target = body.find("a", string="[link]")  # what a Reddit post points to
        summary = body.get_text()
        moment = entry.get("published_parsed") or dict(entry).get("updated_parsed")
        yield Item(
            source,
            _soup(entry.get("title_detail", {})).get_text().strip() or summary,  # a microblog's posts have none
            entry.get("link", ""),
            summary.rsplit("submitted by", 1)[0] if target else summary,
            calendar.timegm(moment) if moment else None,
            about=str(target.get("href", "")) if target else "",
        )


def _soup(detail: Any) -> BeautifulSoup:
    value = detail.get("value", "")
    if detail.get("type") == "text/plain":
        value = value.replace("&", "&amp;").replace("<", "&lt;")
    soup = BeautifulSoup(f"<div>{value}</div>", "html.parser")
    for block in soup(["p", "br", "div", "li", "td", "h1", "h2", "h3"]):
        block.append(" ")
    return soup


def _hub(kind: str, source: str, page: Page) -> Iterable[Item]:
    try:
        rows = json.loads(page.body)
    except (ValueError, RecursionError):
        rows = None
    if not isinstance(rows, list):
        raise Fault("it did not send a JSON list")
    for row in rows:
        try:
            yield _paper(source, row) if kind == "paper" else _repository(kind, source, row)
        except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
            continue  # one odd row must not cost the others


def _paper(source: str, row: Any) -> Item:
    paper = row["paper"]
    title, summary = row["title"].strip(), (paper.get("summary") or "").strip()
    listed = datetime.fromisoformat(row["publishedAt"]).timestamp()
    return Item(source, title, f"{HUB}/papers/{paper['id']}", summary, listed, int(paper.get("upvotes") or 0))


def _repository(kind: str, source: str, row: Any) -> Item:
    name, likes = row["id"].strip(), int(row.get("likes") or 0)
    purpose = f" for {row['pipeline_tag'].replace('-', ' ')}" if row.get("pipeline_tag") else ""
    summary = f"A {kind}{purpose} with {likes:,} likes and {int(row.get('downloads') or 0):,} downloads."
    url = f"{HUB}/{'datasets/' if kind == 'dataset' else ''}{name}"
    created = datetime.fromisoformat(row["createdAt"]).timestamp()
    return Item(source, f"Trending {kind}: {name}", url, summary, created, likes)
