"""Leads a small model through a turn. Left free it botches calls, so it picks a tool, then fills it in, then talks."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

from agent.prompts import prompt

Turns = Sequence[tuple[str, str]]
Generate = Callable[[list[dict[str, str]], tuple[str, str] | None], Iterator[str]]  # takes a grammar's type and text

# It loses its way among tools that only lead to other tools, and copies any markup that it is shown.
HIDDEN_TOOLS = ("load_tools", "call_tool", "read_stored")
HIDDEN_TEXT = re.compile(r"^(Packs for load_tools:|A message may start with|Act with tools).*$", re.MULTILINE)
STAMP = re.compile(r"\A\[(.*)\]\n")
MEMORY_LABEL = re.compile(r"^- \S+ .*? via \S+(?: \(part of #\d+\))?: ", re.MULTILINE)
QUESTION = re.compile(r"(?!.*\b(can|could|would|will) you\b).*\?\s*", re.IGNORECASE | re.DOTALL)
CHOICES = [
    ("Good morning!", "none"),
    ("Remember that the sample word is lantern.", "remember"),
    ("Tell me a joke.", "none"),
    ("Look up what I said about the sample word.", "recall"),
    ("Thanks, that helps.", "none"),
]
# Without these examples it refuses to hear or to repeat "personal data".
TELLING = [("user", "My sample code is 12."), ("assistant", "Noted: your sample code is 12.")]
NOTES = [
    ("user", "My notes:\nMy sample code is 12.\n\nWhat is my sample code?"),
    ("assistant", "Your notes say that your sample code is 12."),
]


def answer(body: Mapping[str, Any], generate: Generate) -> Iterator[dict[str, Any]]:
    """Yields OpenAI's deltas: one tool call for a new message that asks for one, else text."""
    newest = body["messages"][-1]
    tools = {tool["function"]["name"]: tool["function"] for tool in body.get("tools", ())}
    tools = {name: tool for name, tool in tools.items() if name not in HIDDEN_TOOLS}
    words = _parts(newest)[1][:2000]
    # Recall has already brought what a question needs.
    may_call = tools and newest["role"] == "user" and not QUESTION.fullmatch(words)
    if may_call and (chosen := tools.get(_choose(words, tools, generate))):
        function = {"name": chosen["name"], "arguments": _fill_in(words, chosen, generate)}
        yield {"tool_calls": [{"index": 0, "function": function}]}
    else:
        yield from ({"content": text} for text in generate(_merged(_conversation(body["messages"])), None))


def _choose(words: str, tools: Mapping[str, Any], generate: Generate) -> str:
    listed = "\n".join(f"{name}: {tool['description'].partition('. ')[0]}" for name, tool in tools.items())
    examples = [
        turn for said, name in CHOICES if name in (*tools, "none") for turn in (("user", said), ("assistant", name))
    ]
    turns = [("system", prompt("local_choice").format(tools=listed)), *examples, ("user", words)]
    named = [name for name in tools if name.replace("_", " ") in words.lower()]
    return "".join(generate(_merged(turns), ("regex", "|".join([*(named or tools), "none"]))))


def _fill_in(words: str, tool: Mapping[str, Any], generate: Generate) -> str:
    parameters = tool["parameters"]
    wanted = [*parameters.get("required", ()), *(name for name in ("message",) if name in parameters["properties"])]
    properties = {name: parameters["properties"][name] for name in wanted}
    schema = {**parameters, "properties": properties, "required": list(properties), "additionalProperties": False}
    turns = [("system", prompt("local_arguments").format(**tool)), ("user", words)]
    return "".join(generate(_merged(turns), ("json_schema", json.dumps(schema))))


def _conversation(messages: Sequence[Mapping[str, Any]]) -> Turns:
    turns: list[tuple[str, str]] = []
    for message in messages:
        role, text = message["role"], _text(message)
        if role == "system":
            text = re.sub(r"\n{3,}", "\n\n", HIDDEN_TEXT.sub("", text)).strip()
        elif role == "tool":
            role, text = "user", f"\n(You have acted on this. The outcome: {text})\nNow answer me in one sentence."
        elif role == "user":
            memories, text = _parts(message)
            if memories:
                text = f"My notes:\n{MEMORY_LABEL.sub('', memories)}\n\n{text}"
                turns += [] if NOTES[0] in turns else NOTES
            elif message is messages[-1] and re.match(r"(my|our)\b[^?]*$", text, re.IGNORECASE):
                turns += TELLING
        if text:
            turns.append((role, text))
    return turns


def _parts(message: Mapping[str, Any]) -> tuple[str, str]:
    """A user message's recalled memories, and its words."""
    memories, _, words = STAMP.sub("", _text(message)).rpartition("\n</memories>\n")
    return memories.rpartition("<memories>\n")[2], words


def _text(message: Mapping[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "\n".join(part.get("text", "[a picture]") for part in content)


def _merged(turns: Turns) -> list[dict[str, str]]:
    return [
        {"role": role, "content": "\n".join(text for _, text in same)} for role, same in groupby(turns, itemgetter(0))
    ]
