import re
from dataclasses import dataclass
from typing import Any

import yaml

_BLOCK = re.compile(r"\A\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")


@dataclass(frozen=True, slots=True)
class Page:
    properties: dict[str, Any]  # scalars are strings, as they were typed
    body: str
    problem: str = ""  # why the front matter could not be read; the body is then the whole text


def split_front_matter(text: str) -> Page:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if not (block := _BLOCK.match(text)):
        return Page({}, text)
    if len(block[1]) > 100_000 or max(block[1].count("["), block[1].count("{"), block[1].count("- ")) > 2000:
        return Page({}, text, "the front matter is too large")  # the parser recurses, and could overflow the stack
    try:
        events = list(yaml.parse(block[1], yaml.CBaseLoader))
        if any(isinstance(event, yaml.AliasEvent) for event in events):  # a few lines of these can expand to gigabytes
            return Page({}, text, "the front matter uses a YAML alias; put values that start with * in quotes")
        properties = yaml.load(block[1], yaml.CBaseLoader) or {}
    except (yaml.YAMLError, UnicodeError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        return Page({}, text, f"the front matter is not valid YAML{f' at line {mark.line + 2}' if mark else ''}")
    if not isinstance(properties, dict):  # the opening line was only a rule
        return Page({}, text)
    return Page(properties, text[block.end() :])
