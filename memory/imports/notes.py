"""Reads a Markdown note as Obsidian does."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import Any

from memory.events import Kind
from memory.frontmatter import split_front_matter
from memory.imports.items import Line
from memory.imports.passages import passages, tidy

_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:\d\d)?)?")
_TEMPLATE_FOLDER = re.compile(r"(?:^|/)[\W\d_]*templates?/", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\{\{\s*(?:date|time|title)\b|<%[-_*]?\s*tp\.")
_GENERATED = re.compile(r"<!-- \w+:BEGIN generated -->")  # a palace note was made from memory, so adds nothing to it
_CLIPPINGS = re.compile(r"\b(?:web[ _-]?clips?|clippings?|readwise|omnivore|readitlater)\b", re.IGNORECASE)
_DRAWN_TEXT = re.compile(r"^#+ Text Elements\n(.*?)(?=^%%|^#+ (?:Element Links|Embedded|Drawing)|\Z)", re.M | re.S)


def note_lines(name: str, title: str, text: str, timezone: tzinfo, *, extract: bool = True) -> list[Line]:
    """`name` is the note's path in its vault."""
    text = tidy(text)
    page = split_front_matter(text)
    properties, body = page.properties, page.body
    front = text[: text.find("\n---", 3) + 1] if page.problem else ""
    if "excalidraw-plugin" in properties or "excalidraw-plugin:" in front:
        drawn = _DRAWN_TEXT.search(body)
        properties, body = {}, re.sub(r" \^\S+$", "", drawn[1], flags=re.MULTILINE) if drawn else ""
    stated = {key: ", ".join(_scalars(value)) for key, value in properties.items()}
    listed = "\n".join(f"{key}: {value}" for key, value in stated.items() if value)

    labels = " ".join([name.rpartition("/")[0], front, *(stated.get(key, "") for key in ("tags", "categories"))])
    clipped = bool(_CLIPPINGS.search(labels) or stated.get("clipped") or stated.get("source", "").startswith("http"))
    template = not extract or _TEMPLATE_FOLDER.search(name) or _PLACEHOLDER.search(text) or _GENERATED.search(text)
    common = {"title": title, **({"extract": False} if template else {})}
    time = _date([title, stated.get("date", ""), stated.get("created", "")], timezone)
    return [
        Line(Kind.DOCUMENT, passage, None, time, clipped, {**common, "links": links} if links else common)
        for passage, links in passages(title, f"{listed}\n\n{body}")
    ]


def document_lines(kind: Kind, title: str, text: str, time: float | None) -> list[Line]:
    """A file that came inside an export. Somebody else may have written it."""
    return [Line(kind, passage, None, time, True, {"title": title}) for passage, _ in passages(title, tidy(text))]


def _scalars(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from (f"{key}: {inner}" for key, each in value.items() if (inner := ", ".join(_scalars(each))))
    elif isinstance(value, list):
        match value:
            case [[str(link)]]:  # YAML's reading of a wiki link with no quotes around it
                yield f"[[{link}]]"
            case _:
                yield from (scalar for each in value for scalar in _scalars(each))
    elif value:
        yield str(value)


def _date(candidates: list[str], timezone: tzinfo) -> float | None:
    for candidate in candidates:
        if written := _DATE.match(candidate.lstrip("[")):
            with suppress(ValueError, OverflowError):
                moment = datetime.fromisoformat(written[0])
                return moment.replace(tzinfo=moment.tzinfo or timezone).timestamp()
    return None
