"""Who spoke and when, in the many ways that exports write it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from memory.events import Kind
from memory.imports.items import LeftOut, Line, Unreadable

OWNER_ROLES = ("user", "human", "you", "me", "prompt")
ASSISTANT_ROLES = ("assistant", "ai", "bot", "model", "response")
ASSISTANT_NAMES = ("chatgpt", "claude", "openclaw", "gemini", "codex", "copilot")
MACHINERY = ("system", "developer", "tool", "toolresult", "function")
TEXT_BLOCKS = ("text", "multimodal_text", "input_text", "output_text", "audio_transcription")
# Reasoning, tools and media, which are known not to be conversation.
_UNSPOKEN = re.compile(
    r"(redacted_)?thinking|thoughts|reasoning(_recap)?|\w*tool_?(use|call|result)|code|(execution|computer)_output|"
    r"tether_\w+|sonic_webpage|system_error|model_editable_context|token_budget|(input_)?image(_url)?|\w+_asset_pointer"
)
LATEST = 32_503_680_000  # the year 3000


@dataclass(frozen=True, slots=True)
class Voices:
    owner: str
    timezone: tzinfo  # of times that name none

    def line(self, role: str, text: str, time: Any, assistant: str = "Assistant", name: str = "") -> list[Line]:
        """Nothing, if it is not something that somebody said."""
        known = role.strip().lower()
        if known in MACHINERY or not text.strip():
            return []
        speaker = self.owner if known in OWNER_ROLES else assistant if known in ASSISTANT_ROLES else role.strip()
        kind = Kind.REPLY if known in ASSISTANT_ROLES or (known in ASSISTANT_NAMES and not name) else Kind.MESSAGE
        return [Line(kind, text, name or speaker or None, self.time(time))]

    def time(self, written: Any) -> float | None:
        if written is None or not (written := str(written).strip()):
            return None
        try:
            if re.fullmatch(r"0|\d{9,}(\.\d*)?", written):
                seconds = float(written) / (1000 if float(written) > LATEST else 1)
            else:
                moment = datetime.fromisoformat(written.upper().removesuffix(" UTC") + "Z" * written.endswith(" UTC"))
                seconds = moment.replace(tzinfo=moment.tzinfo or self.timezone).timestamp()
            if -LATEST < seconds < LATEST:
                return seconds or None
        except (ValueError, OverflowError):
            pass
        raise Unreadable("its time is not in ISO 8601 form, such as 2024-03-01T10:00:00Z")


def words(content: Any) -> str:
    """The text in a string, or in a list of strings and typed blocks."""
    if isinstance(content, list):
        return "\n\n".join(text for part in content if (text := words(part)).strip())
    if isinstance(content, dict):
        return words(_inner(content)) if _type_of(content) in TEXT_BLOCKS else ""
    return "" if content is None or isinstance(content, bool) else str(content)


def unknown_parts(content: Any) -> Iterator[LeftOut]:
    """The blocks that `words` passes over without knowing what they are."""
    if isinstance(content, list):
        for part in content:
            yield from unknown_parts(part)
    elif isinstance(content, dict) and content:
        if (kind := _type_of(content)) in TEXT_BLOCKS and not {"text", "parts"}.isdisjoint(content):
            yield from unknown_parts(_inner(content))
        elif not _UNSPOKEN.fullmatch(kind):
            yield unknown("type", "" if kind in TEXT_BLOCKS else kind)


def unknown(field: str, value: Any) -> LeftOut:
    """It names the value only if that looks like a keyword, since a report quotes no conversation."""
    keyword = isinstance(value, str) and re.fullmatch(r"[\w.-]{1,40}", value, re.ASCII)
    return LeftOut(f"a message, or a part of one, has an unknown {field}", value if keyword else "")


def _type_of(block: dict[str, Any]) -> str:
    return str(block.get("type") or block.get("content_type") or "text").strip().lower()


def _inner(block: dict[str, Any]) -> Any:
    return block.get("text") or block.get("parts")


def ancestry(parents: dict[Any, Any], last: Any) -> list[Any]:
    """The branch that ends at `last`, oldest first. Nothing, if it runs in a circle."""
    branch: dict[Any, None] = {}
    while last in parents:
        if last in branch:
            return []
        branch[last] = None
        last = parents[last]
    return list(reversed(branch))
