"""Markdown as Telegram's text and entities, in pieces that fit."""

import re
from collections.abc import Iterator
from typing import Any

from telegramify_markdown import MessageEntity, convert, split_entities, utf16_len
from telegramify_markdown.config import RenderConfig

LONGEST = 4096  # UTF-16 units
MOST_ENTITIES = 100  # Telegram ignores the rest
LINKABLE = ("http://", "https://", "mailto:")

# The library would drop <tags>, and read $…$ as mathematics and ||…|| as a spoiler. While it parses, those signs are
# stood in for by noncharacters of the same length.
_SIGNS, _STAND_INS = "<$|", "\ufdd0\ufdd1\ufdd2"
_HIDE, _SHOW = str.maketrans(_SIGNS, _STAND_INS), str.maketrans(_STAND_INS, _SIGNS)
_SPECIAL = re.compile(r"(?<!\\)(?:[<$]|\|\|)")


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
    return list(_pieces(text.translate(_SHOW), usable, LONGEST))


def _pieces(text: str, entities: list[MessageEntity], longest: int) -> Iterator[dict[str, Any]]:
    for part, marks in split_entities(text, entities, longest):
        if len(marks) > MOST_ENTITIES and len(part) > MOST_ENTITIES:
            yield from _pieces(part, marks, utf16_len(part) * 2 // 3)
        else:
            yield {"text": part, "entities": [mark.to_dict() for mark in marks]}


def _style() -> RenderConfig:
    style = RenderConfig.isolated()
    symbols = style.markdown_symbol
    symbols.heading_level_1 = symbols.heading_level_2 = symbols.heading_level_3 = symbols.heading_level_4 = ""
    symbols.unordered_list_item = "•"
    return style
