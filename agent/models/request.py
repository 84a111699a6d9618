"""What is asked of a model, and the ways in which that fails."""

import re
import time
from collections.abc import AsyncGenerator, Mapping, Sequence
from dataclasses import dataclass, replace
from email.utils import parsedate_to_datetime
from typing import Any

import orjson

from agent.ledger import Account
from agent.settings import Role
from memory.faults import Fault

Chunks = AsyncGenerator[Mapping[str, Any]]
IMAGE_CHARS = 6000  # about what a provider charges for a photo
_PLAIN = ("role", "content", "tool_calls", "tool_call_id")
_OVERFLOW = re.compile(
    r"context[ _](length|window|size)|(prompt|input|request) (is )?too (long|large)(?!.*per min)|maximum.{0,30}tokens",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Request:
    messages: Sequence[Mapping[str, Any]]
    account: Account
    role: Role = "agent"
    tools: Sequence[Mapping[str, Any]] = ()
    model: str = ""  # in place of the role's own

    @property
    def chars(self) -> int:
        total = len(orjson.dumps(self.tools))
        for message in self.messages:
            if isinstance(content := message.get("content") or "", str):
                total += len(content)
                for call in message.get("tool_calls", ()):
                    total += len(call["function"]["arguments"])
            else:
                total += sum(len(part["text"]) if "text" in part else IMAGE_CHARS for part in content)
        return total

    def without_reasoning(self) -> "Request":
        plain = [{name: value for name, value in message.items() if name in _PLAIN} for message in self.messages]
        return replace(self, messages=plain)


class ModelFault(Fault):
    """This model will not answer this request."""


class PassingFault(ModelFault):
    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class BadRequest(ModelFault):
    pass


class ContextOverflow(ModelFault):
    pass


def fault_for(status: int, detail: str, provider: str, retry_after: str | None = None) -> ModelFault:
    if status in (401, 403):  # providers quote the key, or part of it, in this answer
        fix = "run `famulus login`" if provider == "chatgpt" else f"check {provider.upper()}_API_KEY"
        return ModelFault(f"the provider refused the key ({status}); {fix}")
    said = " ".join(detail.split())[:300].rstrip(".")
    if status == 413 or (status != 429 and _OVERFLOW.search(detail) and "max_tokens" not in detail[:40]):
        return ContextOverflow("The model's context is too small even for the shortest prompt; choose a larger model.")
    if status == 402 or "insufficient_quota" in detail:
        return ModelFault(f"the account is out of credit ({said})")
    if status in (408, 409, 429) or status >= 500:
        return PassingFault(f"the provider answered {status} ({said})", _seconds(retry_after))
    if status == 404:
        return ModelFault(f"the provider answered 404 ({said}); check the model's name")
    return BadRequest(f"the provider answered {status} ({said})")


def _seconds(retry_after: str | None) -> float | None:
    if not retry_after:
        return None
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 0)
    except ValueError:
        return float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None
