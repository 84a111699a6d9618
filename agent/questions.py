"""The words of an approval. Code writes them, with the whole payload in view, so the model cannot dress a call up."""

import json
import re
import unicodedata
from collections.abc import Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from agent.approvals import Approval

Buttons = list[list[tuple[str, str]]]


def opening(number: int) -> str:
    return f"**Approval {number}:**"


def question(approvals: Sequence["Approval"], zone: ZoneInfo) -> str:
    parts = []
    for approval in approvals:
        number, until = approval.id, datetime.fromtimestamp(approval.expires, zone)
        payload = "\n".join(f"{name}: {_shown(value)}" for name, value in approval.arguments.items())
        always = f" `/approve {number} always` allows it for this destination from now on." if approval.scope else ""
        parts += [
            f"{opening(number)} may I run `{approval.tool}`? I ask because {approval.reason}.",
            fenced(_visible(payload) or "(no arguments)"),
            f"Answer `/approve {number}` or `/deny {number}` by {until:%a %H:%M %Z}.{always}",
        ]
    return "\n\n".join(parts)


def buttons_for(approvals: Sequence["Approval"]) -> Buttons:
    rows = []
    for approval in approvals:
        number = approval.id
        tag = f" {number}" if len(approvals) > 1 else ""
        row = [(f"Approve{tag}", f"/approve {number}"), (f"Deny{tag}", f"/deny {number}")]
        rows.append([*row, (f"Always{tag}", f"/approve {number} always")] if approval.scope else row)
    return rows


def fenced(text: str) -> str:
    """A code block that nothing in the text can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}\n{text}\n{fence}"


def _shown(value: Any) -> str:
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        value = "".join(f"\n{number}. {item}" for number, item in enumerate(value, 1))
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=1)
    return text.replace("\n", "\n  | ")  # so that one value cannot pose as a further argument


def _visible(text: str) -> str:
    """Spells out what would hide or reorder text: control, zero-width and direction characters."""
    hidden = ("Cc", "Cf", "Co", "Zl", "Zp")
    return re.sub(r"[^\n\t -~]", lambda m: ascii(m[0])[1:-1] if unicodedata.category(m[0]) in hidden else m[0], text)
