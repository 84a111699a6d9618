"""Small models' own chat templates ignore tools, so tools, calls and results travel as text in the form they know."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from agent.prompts import prompt

OPEN, CLOSE = "<tool_call>", "</tool_call>"


def plain_messages(messages: Sequence[Mapping[str, Any]], tools: Sequence[Mapping[str, Any]]) -> list[dict[str, str]]:
    plain: list[dict[str, str]] = []
    for message in messages:
        role, content = message["role"], message.get("content") or ""
        text = content if isinstance(content, str) else "\n".join(part.get("text", "[a picture]") for part in content)
        if role == "system" and tools:
            listed = "\n".join(json.dumps(tool["function"], ensure_ascii=False) for tool in tools)
            text += "\n\n" + prompt("local_tools").replace("{tools}", listed)
        for call in message.get("tool_calls", ()):
            function = call["function"]
            text += f'{OPEN}\n{{"name": "{function["name"]}", "arguments": {function["arguments"]}}}\n{CLOSE}'
        if role == "tool":
            role, text = "user", f"<tool_response>\n{text}\n</tool_response>"
        if plain and plain[-1]["role"] == role:
            plain[-1]["content"] += f"\n{text}"
        else:
            plain.append({"role": role, "content": text})
    return plain


def deltas(pieces: Iterable[str]) -> Iterator[dict[str, Any]]:
    """Streams text until a call opens, and gives the calls at the end."""
    text, shown = "", 0
    for piece in pieces:
        text += piece
        spoken = text.partition(OPEN)[0]
        if OPEN.startswith(tail := spoken[spoken.rfind("<") :]) and OPEN not in text:
            spoken = spoken.removesuffix(tail)  # it may be the start of the tag
        yield {"content": spoken[shown:]}
        shown = max(shown, len(spoken))
    calls = [call for block in text.split(OPEN)[1:] for call in _calls(block.partition(CLOSE)[0])]
    listed = [{"index": index, "function": call} for index, call in enumerate(calls)]
    yield {"content": text.partition(OPEN)[0][shown:], "tool_calls": listed}


def _calls(block: str) -> list[dict[str, Any]]:
    try:
        parsed = json.loads(block)
        calls = parsed if isinstance(parsed, list) else [parsed]
        return [{"name": str(call["name"]), "arguments": call.get("arguments") or "{}"} for call in calls]
    except (ValueError, LookupError, TypeError):  # the executor tells the model what was wrong
        name = re.search(r'"name":\s*"(\w+)"', block)
        return [{"name": name[1] if name else "unnamed", "arguments": "unreadable"}]
