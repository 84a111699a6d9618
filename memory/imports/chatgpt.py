"""ChatGPT's export, where a conversation is a tree of which one branch was kept."""

import re
from collections.abc import Iterator
from typing import Any

from memory.events import Kind
from memory.imports.items import Found, Item, LeftOut, Line, thread_of
from memory.imports.voices import MACHINERY, Voices, ancestry, unknown, unknown_parts, words

_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*",\\s*"([^"]*)"[^\ue200\ue201]*\ue201')  # its name is in the sentence
_CITATION = re.compile(" ?\ue200[^\ue200\ue201]*\ue201| ?【[^【】†]*†[^【】]*】|[\ue200-\ue206]")


def conversation(record: dict[str, Any], voices: Voices) -> Iterator[Found]:
    if record.get("is_do_not_remember"):
        yield LeftOut("marked as not to be remembered")
        return
    lines: list[Line] = []
    started = voices.time(record.get("create_time"))
    for message in _branch(record["mapping"] or {}, record.get("current_node")):
        content, role = message.get("content") or {}, (message.get("author") or {}).get("role")
        hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation") is True
        to_a_tool = role == "assistant" and message.get("recipient") not in ("all", "", None)
        if content.get("content_type") == "user_editable_context":
            yield _instructions(content, voices, started)
        elif hidden or to_a_tool or not content or role in MACHINERY:
            continue
        elif role not in ("user", "assistant"):
            yield unknown("role", role)
        else:
            yield from unknown_parts(content)
            text = _CITATION.sub("", _ENTITY.sub(r"\1", words(content))).strip()
            lines += voices.line(role, text, message.get("create_time"), "ChatGPT")
    identity = record.get("conversation_id") or record.get("id") or (record.get("title"), started)
    yield Item(thread_of("chatgpt", identity), "chatgpt", lines, started)


def _branch(mapping: dict[str, Any], current: Any) -> list[dict[str, Any]]:
    parents = {key: (node or {}).get("parent") for key, node in mapping.items()}
    messages = {key: (node or {}).get("message") or {} for key, node in mapping.items()}

    def written(key: str) -> float:
        return messages[key].get("create_time") or 0

    if current not in parents:
        current = max(sorted(parents.keys() - parents.values()), key=written, default=None)
    whole = sum(parent not in parents for parent in parents.values()) == 1  # a broken link would hide all before it
    return [messages[key] for key in (whole and ancestry(parents, current)) or sorted(messages, key=written)]


def _instructions(content: dict[str, Any], voices: Voices, time: float | None) -> Item:
    """Every conversation repeats them, so they go to one thread, where each wording is kept once."""
    written = (words(content.get(field)) for field in ("user_profile", "user_instructions"))
    own = [text.partition("```")[2].rpartition("```")[0].strip() or text for text in written]  # the rest is a preamble
    lines = [Line(Kind.DOCUMENT, f"Custom instructions for ChatGPT\n{text}", voices.owner) for text in own if text]
    return Item(thread_of("chatgpt", "instructions"), "chatgpt", lines, time, counted=False)
