"""One skill, read from a SKILL.md or from a flat Markdown file."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from memory.faults import Fault
from tools.parsing import slug, written_page

SKILL_CHARS = 100_000
SCOPES = ("none", "core", "archive")
MODES = ("auto", "off")  # /skill takes these in place of a name
_WORD = r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\u3040-\u30ff\u3400-\u9fff]+"  # CJK has no spaces
_TRIGGERS = r"(?im)^(?:#+[ \t]*triggers?:?[ \t]*\n((?:(?!#).*\n?)*)|[*_]*triggers?[*_]*:[*_]*(.+))"


@dataclass(frozen=True, slots=True)
class Skill:
    name: str
    description: str
    text: str  # its instructions, and the form of the answer
    triggers: tuple[tuple[str, ...], ...] = ()  # phrases, as words
    memory: str = "archive"
    recall_chars: int | None = None
    tools: frozenset[str] | None = None  # it can take tools away, and never add one
    path: Path | None = None
    pack: str = ""  # that shipped it
    source: str = ""  # that it was learned from


def words_in(text: str) -> tuple[str, ...]:
    return tuple(re.findall(_WORD, text.casefold()))


def parse_skill(text: str, name: str = "") -> Skill:
    """`name` serves if the text gives none. A Fault quotes nothing from the text, which may be an outsider's."""
    if len(text) > SKILL_CHARS:
        raise Fault(f"it is longer than {SKILL_CHARS:,} characters; move the detail into files beside it")
    page = written_page(text)
    if page.problem:
        raise Fault(f"{page.problem} (a value that holds a colon needs quotes)")
    if not (body := page.body.strip()):
        raise Fault("it has no instructions")
    metadata = page.properties.get("metadata")
    given = {**(metadata if isinstance(metadata, dict) else {}), **page.properties}
    fields = {key.lower().replace("-", "_"): value for key, value in given.items() if value}
    heading = re.match(r"#+ +(?:skill: *)?(.+)", body, re.IGNORECASE)
    name = slug(_line(fields.get("name")) or name or (heading[1] if heading else ""))
    if not 0 < len(name) <= 64 or name in MODES:
        raise Fault("it needs a `name:` of up to 64 letters, digits and hyphens, other than auto and off")
    if (memory := _line(fields.get("memory")).lower() or "archive") not in SCOPES:
        raise Fault("its `memory:` should be none, core or archive")
    if (budget := _line(fields.get("recall_chars"))) and not re.fullmatch(r"[0-9]{1,5}", budget):
        raise Fault("its `recall_chars:` should be a whole number below 100000")
    output, tools = _line(fields.get("output")), _items(fields.get("tools"))
    triggers = _items(fields.get("triggers") or fields.get("trigger")) or _triggers_in(body)
    return Skill(
        name,
        (_line(fields.get("description")) or body.splitlines()[0].lstrip("# ").strip())[:1024],
        f"{body}\n\nForm of the answer: {output}" if output else body,
        tuple(words for trigger in triggers if (words := words_in(trigger))),
        memory,
        int(budget) if budget else None,
        frozenset(name for item in tools for name in item.split()) if tools else None,
    )


def _line(value: Any) -> str:
    return " ".join(value.split()) if isinstance(value, str) else ""


def _items(value: Any) -> list[str]:
    return [line for item in (value if isinstance(value, list) else _line(value).split(",")) if (line := _line(item))]


def _triggers_in(body: str) -> list[str]:
    """Under a "Triggers" heading or after "Triggers:": the quoted phrases, or else each item."""
    if not (found := re.search(_TRIGGERS, body)):
        return []
    section = (found[1] or found[2] or "").strip().split("\n\n")[0]
    return re.findall(r'["“`]([^"”`\n]+)["”`]', section) or re.split(r"[,;\n]", section)
