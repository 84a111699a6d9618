"""Puts a streamed answer together."""

import re
import secrets
from collections.abc import Mapping
from typing import Any

import orjson

THINK, END_THINK = "<think>", "</think>"


class Completion:
    def __init__(self) -> None:
        self.usage: Mapping[str, Any] = {}
        self.finish_reason: str | None = None
        self.reasoning: dict[str, Any] = {}  # some providers want it back within a tool loop; no person sees it
        self._content = ""
        self._shown = 0
        self._calls: list[dict[str, str]] = []
        self._call_at: dict[Any, dict[str, str]] = {}

    @property
    def started(self) -> bool:
        return bool(self._content or self._calls or self.reasoning)

    @property
    def chars(self) -> int:
        return len(self._content) + sum(len(call["arguments"]) for call in self._calls)

    @property
    def text(self) -> str:
        text = self._spoken().strip()
        return f"{text}\n\n(Cut off at the model's max_tokens.)" if text and self.finish_reason == "length" else text

    @property
    def calls(self) -> list[dict[str, Any]]:
        """In a form that every provider takes back as history, whatever the model wrote."""
        calls: dict[str, dict[str, Any]] = {}
        for call in self._calls:
            key = call["id"] if call["id"] and call["id"] not in calls else f"call_{secrets.token_hex(8)}"
            name = re.sub(r"[^A-Za-z0-9_-]", "_", call["name"])[:64] or "unnamed"
            calls[key] = {"id": key, "name": name, "arguments": call["arguments"].strip() or "{}"}
            if not _is_object(calls[key]["arguments"]):
                calls[key]["broken"] = True
        return list(calls.values())

    def take(self, chunk: Mapping[str, Any]) -> str:
        """Returns the new text that a person may see."""
        if any((chunk.get("usage") or {}).get(name) for name in ("prompt_tokens", "cost")):  # zeros mean "not counted"
            self.usage = chunk["usage"]
        if not chunk.get("choices"):
            return ""
        choice = chunk["choices"][0]
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        delta = choice.get("delta") or choice.get("message") or {}
        for part in delta.get("tool_calls") or ():
            self._take_call(part)
        self._take_reasoning(delta)
        self._content += delta.get("content") or delta.get("refusal") or ""
        new = self._spoken()[self._shown :]
        self._shown += len(new)
        return new

    def _spoken(self) -> str:
        """The content, less the reasoning that some models put at its start."""
        text = self._content.lstrip()
        if text.startswith(THINK):
            return text.partition(END_THINK)[2].lstrip()
        return "" if THINK.startswith(text) else text

    def _take_call(self, part: Mapping[str, Any]) -> None:
        call, function = self._call_at.get(part.get("index")), part.get("function") or {}
        if call is None or (part.get("id") and call["id"] and part["id"] != call["id"] and function.get("name")):
            call = self._call_at[part.get("index")] = {"id": "", "name": "", "arguments": ""}
            self._calls.append(call)
        call["id"] = call["id"] or part.get("id") or ""
        call["name"] = call["name"] or function.get("name") or ""
        arguments = function.get("arguments") or ""
        call["arguments"] += arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()

    def _take_reasoning(self, delta: Mapping[str, Any]) -> None:
        for name in ("reasoning_content", "reasoning"):
            if isinstance(text := delta.get(name), str) and text:
                self.reasoning[name] = self.reasoning.get(name, "") + text
        if items := delta.get("reasoning_items"):
            self.reasoning.setdefault("reasoning_items", []).extend(items)
        for part in delta.get("reasoning_details") or ():
            _join_detail(self.reasoning.setdefault("reasoning_details", []), part)
        for block in delta.get("thinking_blocks") or ():  # Anthropic streams a block's text, and its signature last
            if block.get("signature") or block.get("type") == "redacted_thinking":
                blocks = self.reasoning.setdefault("thinking_blocks", [])
                signed = sum(len(earlier.get("thinking", "")) for earlier in blocks)
                thinking = {"thinking": self.reasoning.get("reasoning_content", "")[signed:]}
                blocks.append({**block, **thinking} if block.get("signature") else block)


def _join_detail(details: list[dict[str, Any]], part: Mapping[str, Any]) -> None:
    """OpenRouter streams a block's text in parts, and then its signature. It wants the block back whole."""
    last, kind = details[-1] if details else {}, part.get("type")
    field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(kind))
    if field and (last.get("type"), last.get("index")) == (kind, part.get("index")) and not last.get("signature"):
        text = (last.get(field) or "") + (part.get(field) or "")
        last |= {name: value for name, value in part.items() if value} | {field: text}
    else:
        details.append(dict(part))


def _is_object(text: str) -> bool:
    try:
        return isinstance(orjson.loads(text), dict)
    except orjson.JSONDecodeError:
        return False
