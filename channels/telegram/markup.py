"""Markdown as Telegram's text and entities, in pieces that fit."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from telegramify_markdown import MessageEntity, convert, split_entities, utf16_len
from telegramify_markdown.config import RenderConfig

LONGEST = 4096  # UTF-16 units
MOST_ENTITIES = 100  # Telegram ignores the rest
LINKABLE = ("http://", "https://", "mailto:")

# The library would drop <tags>, and read $…$ as mathematics, ||…|| as a spoiler, and 2*3*4, __init__.py and parts of a
# URL as emphasis. While it parses, those signs are stood in for by noncharacters of the same length.
_SIGNS, _STAND_INS = "<$|*_", "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4"
_HIDE, _SHOW = str.maketrans(_SIGNS, _STAND_INS), str.maketrans(_STAND_INS, _SIGNS)
_SPECIAL = re.compile(
    r"(?<!\\)(?:[<$]|\|\||(?<=\d)\*(?=\d)|\b__[a-z]+__(?=\.\w|\()|https?://[^\s<>|*`\\\[\]()]*[A-Za-z0-9])"
)
_LINK = re.compile(r"\[([^][\n]{0,200})\](?:\(|: +(?=https?://))((?!#)(?:[^\s()]|\([^\s()]{0,200}\)){1,2000})")


def render(markdown: str) -> list[dict[str, Any]]:
    hidden = _SPECIAL.sub(lambda sign: sign[0].translate(_HIDE), re.sub(f"[{_STAND_INS}]", "\ufffd", markdown))
    text, entities = convert(hidden, latex_escape=False, config=_style())
    if not text.strip():  # it was all markup
        text, entities = markdown, []
    usable = [
        entity.copy_with(url=entity.url.translate(_SHOW)) if entity.url else entity
        for entity in entities
        if entity.type != "custom_emoji" and (entity.type != "text_link" or (entity.url or "").startswith(LINKABLE))
    ]
    text, usable = _end_blocks(text.translate(_SHOW), usable)
    if lost := _lost_links(markdown, text, usable):
        text += ("\n" if text.endswith("\n") else "\n\n") + "\n".join(lost)
    return list(_pieces(text, usable, LONGEST))


def _end_blocks(text: str, entities: list[MessageEntity]) -> tuple[str, list[MessageEntity]]:
    """Within a list item, the library joins what follows a code block or a table to its last line."""
    wide = text.encode("utf-16-le")
    ends = {entity.offset + entity.length for entity in entities if entity.type == "pre"}
    joins = sorted(end for end in ends if wide[2 * end : 2 * end + 2] not in (b"", b"\n\0"))
    moved = []
    for entity in entities:
        before, within = bisect_right(joins, entity.offset), bisect_left(joins, entity.offset + entity.length)
        moved.append(entity.copy_with(offset=entity.offset + before, length=entity.length + within - before))
    parts = (wide[2 * start : 2 * end] for start, end in pairwise([0, *joins, len(wide)]))
    return b"\n\0".join(parts).decode("utf-16-le"), moved


def _lost_links(markdown: str, text: str, entities: list[MessageEntity]) -> list[str]:
    """Those that stood in a table or a list of sources, or that Telegram cannot open, such as a file's path."""
    linked = {entity.url for entity in entities}
    prose = "\n".join(markdown.split("```")[::2])  # a link in a code block has not been vetted
    labels = {target: label.strip("*_`") for label, target in _LINK.findall(prose) if target not in linked}
    return [f"{label}: {target}" for target, label in labels.items() if target.strip("*_`\\") not in text]


def _pieces(text: str, entities: list[MessageEntity], longest: int) -> Iterator[dict[str, Any]]:
    text = "\n".join("".join(_wrapped(line, longest)) for line in text.split("\n"))
    for part, marks in split_entities(text, entities, longest):
        if len(marks) > MOST_ENTITIES and len(part) > MOST_ENTITIES:
            yield from _pieces(part, marks, utf16_len(part) * 2 // 3)
        else:
            yield {"text": part, "entities": [mark.to_dict() for mark in marks]}


def _wrapped(line: str, longest: int) -> Iterator[str]:
    """The library cuts a line that is too long even within a word or a link, so a space becomes a line's end."""
    while (head := line[:longest].encode("utf-16-le")[: 2 * longest].decode("utf-16-le", "ignore")) != line:
        words, space, _ = head.rpartition(" ")
        yield (head := f"{words}\n" if space else head)
        line = line[len(head) :]
    yield line


def _style() -> RenderConfig:
    style = RenderConfig.isolated()
    symbols = style.markdown_symbol
    symbols.heading_level_1 = symbols.heading_level_2 = symbols.heading_level_3 = symbols.heading_level_4 = ""
    symbols.unordered_list_item = "•"
    return style
