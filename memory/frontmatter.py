import re
from dataclasses import dataclass
from typing import Any

import yaml

LONGEST, DEEPEST = 100_000, 50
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
    try:
        if danger := _danger(block[1]):
            return Page({}, text, f"the front matter {danger}")
        properties = yaml.load(block[1], yaml.CBaseLoader) or {}
    except (yaml.YAMLError, UnicodeError) as error:
        mark = getattr(error, "problem_mark", None)
        return Page({}, text, f"the front matter is not valid YAML{f' at line {mark.line + 2}' if mark else ''}")
    if not isinstance(properties, dict):  # the opening line was only a rule
        return Page({}, text)
    return Page(properties, text[block.end() :])


def _danger(front: str) -> str:
    """Loading recurses, and a few lines of aliases can expand to gigabytes. Parsing alone does neither."""
    if len(front) > LONGEST:
        return "is too large"
    depth = 0
    for event in yaml.parse(front, yaml.CBaseLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > DEEPEST:
            return "is nested too deeply"
        if isinstance(event, yaml.AliasEvent):
            return "uses a YAML alias; put values that start with * in quotes"
    return ""
