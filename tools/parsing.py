"""Small readers of what people and models write."""

import json
import re
from typing import Any

from pydantic import ValidationError

from memory.frontmatter import Page, split_front_matter

_PROSE = re.compile(
    r"""^( *(?:- )?)(description|argument-hint|triggers|output|task): +(?![>|\s]|"[^"]*" *$|'[^']*' *$)""",
    re.IGNORECASE | re.MULTILINE,
)


def slug(name: str) -> str:
    return re.sub(r"[\W_]+", "-", name.casefold()).strip("-")


def written_page(text: str) -> Page:
    """A skill's or an agent's file. Other assistants take prose that YAML wants quoted, so many files have some."""
    text = text.replace("\xa0", " ").replace("\r\n", "\n")  # as pasted from a web page
    if not (page := split_front_matter(text)).problem:
        return page
    front, rule, body = text.lstrip("\ufeff \n").partition("\n---")
    folded = _PROSE.sub(lambda field: f"{field[1]}{field[2]}: >-\n{' ' * len(field[1])} ", front)
    return page if (mended := split_front_matter(folded + rule + body)).problem else mended


def object_in(answer: str) -> dict[str, Any]:
    """Models wrap JSON in fences and remarks. Empty if there is none."""
    answer = answer.rpartition("</think>")[2]
    try:
        found: dict[str, Any] = json.JSONDecoder(strict=False).raw_decode(answer, answer.index("{"))[0]
    except (ValueError, RecursionError):
        return {}
    return found


def what_is_wrong(error: ValidationError) -> str:
    fault = error.errors()[0]
    return f"{'.'.join(map(str, fault['loc'])) or 'its value'} is wrong ({fault['msg']})"
