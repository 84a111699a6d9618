"""Reads YAML that people edit by hand."""

from typing import Any

import yaml

from memory.faults import Fault

# Every scalar stays a string, so that `no`, `07:00` and `+15551234` mean what was typed.
Loader = yaml.CBaseLoader


def parse_yaml(text: str, origin: str) -> dict[str, Any]:
    try:
        tree = yaml.load(text, Loader)
    except yaml.MarkedYAMLError as error:
        mark = error.context_mark if "flow" in (error.context or "") else error.problem_mark
        where = f"{origin}, line {mark.line + 1}" if mark else origin
        raise Fault(f"{where} is not valid YAML ({error.problem}); check its brackets, quotes and indents.") from None
    except yaml.YAMLError:
        raise Fault(f"{origin} holds a control character that YAML forbids; remove it.") from None
    if tree and not isinstance(tree, dict):
        raise Fault(f"{origin}, line 1 should start a list of `name: value` lines; check for a missing colon.")
    return tree or {}


def line_of(text: str, path: tuple[str, ...]) -> int:
    """The line of the deepest key of `path` that the text has."""
    node, line = yaml.compose(text, Loader), 1
    for name in path:
        pairs = node.value if isinstance(node, yaml.MappingNode) else []
        for key, value in pairs:
            if key.value == name:
                node, line = value, key.start_mark.line + 1
    return line
