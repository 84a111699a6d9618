"""Patterns in shell commands. A second line of defence only: any of them can be disguised, and policy is the first."""

import re
from collections.abc import Iterable
from typing import Annotated

from pydantic import AfterValidator

from memory.faults import Fault
from memory.section import CommaList

BLOCKED = (
    r"\brm\s+(?:-\S+\s+){1,5}['\"]?(?:/|~|\$\{?HOME\}?)/?\*?['\"]?(?:\s|;|&|$)",
    r"\bmkfs\b|\bwipefs\b",
    r"\bof=/dev/(?!null)|>\s*/dev/(?:sd|nvme|vd|disk|mmcblk)",
    r":\(\)\s*\{",
    r"\b(?:curl|wget|base64)\b[^|\n]{0,500}\|\s*(?:sudo\s+)?(?:ba|z|da)?sh\b",
    r"\bch(?:mod|own)\s+-R\s+\S+\s+/(?:\s|$)",
    r"/proc/\S{1,30}/(?:environ|mem)\b",
)
DESTRUCTIVE = re.compile(
    r"\b(?:rm|rmdir|unlink|shred|truncate|kill|pkill|killall|shutdown|reboot|poweroff)\b|\s-delete\b"
    r"|\bgit\b[^;&|\n]{0,200}\s(?:--force\S*|-f|--hard|clean|-D|--delete)(?:\s|$)|\b(?:drop\s+(?:table|database)|delete\s+from)\b",
    re.IGNORECASE,
)


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"{pattern!r} should be a regular expression ({error})") from None
    return pattern


Patterns = CommaList[Annotated[str, AfterValidator(_compiles)]]


def refuse_blocked(command: str, extra: Iterable[str]) -> None:
    for pattern in (*BLOCKED, *extra):
        if match := re.search(pattern, command, re.IGNORECASE):
            raise Fault(f"The command was refused, because {match[0].strip()[:80]!r} is on the blocklist.")
