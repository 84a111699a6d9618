"""Who spoke and when, in the many ways that exports write it."""

import re
from dataclasses import dataclass
from datetime import datetime, tzinfo
from typing import Any

from memory.events import Kind
from memory.imports.items import Line, Unreadable

OWNER_ROLES = ("user", "human", "you", "me", "prompt")
ASSISTANT_ROLES = ("assistant", "ai", "bot", "model", "response")
ASSISTANT_NAMES = ("chatgpt", "claude", "openclaw", "gemini", "codex", "copilot")
MACHINERY = ("system", "developer", "tool", "toolresult", "function")
TEXT_BLOCKS = ("text", "input_text", "output_text", "audio_transcription")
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
        spoken = str(content.get("type", content.get("content_type", "text"))).strip().lower() in TEXT_BLOCKS
        return words(content.get("text") or content.get("parts")) if spoken else ""
    return "" if content is None or isinstance(content, bool) else str(content)


def ancestry(parents: dict[Any, Any], last: Any) -> list[Any]:
    """The branch that ends at `last`, oldest first."""
    branch: dict[Any, None] = {}
    while last in parents and last not in branch:
        branch[last] = None
        last = parents[last]
    return list(reversed(branch))
