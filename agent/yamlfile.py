"""Reads YAML that people edit by hand."""

from typing import Any

import yaml

from memory.faults import Fault

FIXES = {"\t": "indent with spaces, not tabs", "`": "remove the ``` lines"}


class Loader(yaml.CBaseLoader):
    """Every scalar stays a string, so that `no`, `07:00` and `+15551234` mean what was typed."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):  # the later would silently replace the earlier, a `deny` included
            names = [key.value for key, _ in node.value]
            key = next(key for place, (key, _) in enumerate(node.value) if key.value in names[:place])
            raise yaml.MarkedYAMLError(problem=f"{key.value} is there twice", problem_mark=key.start_mark)
        return mapping


def parse_yaml(text: str, origin: str) -> dict[str, Any]:
    try:
        tree = yaml.load(_plain(text), Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "flow" in (error.context or "") else error.problem_mark
        where = f"{origin}, line {mark.line + 1}" if mark else origin
        start = "".join(text.split("\n")[mark.line : mark.line + 1]).lstrip(" ")[:1] if mark else ""
        fix = "merge the two" if "twice" in str(error.problem) else FIXES.get(start)
        fix = fix or "check its brackets, quotes and indents"
        raise Fault(f"{where} is not valid YAML ({error.problem}); {fix}.") from None
    except yaml.YAMLError:
        raise Fault(f"{origin} holds a control character that YAML forbids; remove it.") from None
    if tree and not isinstance(tree, dict):
        raise Fault(f"{origin}, line 1 should start a list of `name: value` lines; check for a missing colon.")
    return tree or {}


def line_of(text: str, path: tuple[str, ...]) -> int:
    """The line of the deepest key of `path` that the text has."""
    node, line = yaml.compose(_plain(text), Loader), 1
    for name in path:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        for key, value in pairs:
            if key.value == name:
                node, line = value, key.start_mark.line + 1
    return line


def _plain(text: str) -> str:
    """Text that was copied from a web page has no-break spaces, which YAML takes for letters."""
    return text.replace("\xa0", " ")
