"""Claude's export: conversations, projects and memories."""

from collections.abc import Iterator
from typing import Any

from memory.events import Kind
from memory.imports.items import Found, Item, Line, thread_of
from memory.imports.notes import document_lines, note_lines
from memory.imports.voices import Voices, ancestry, unknown, unknown_parts, words


def conversation(record: dict[str, Any], voices: Voices) -> Iterator[Found]:
    lines: list[Line] = []
    for message in _branch(record["chat_messages"] or [], record.get("current_leaf_message_uuid")):
        time = message.get("created_at")
        said = message.get("content") or message.get("text")  # beside blocks, `text` may be a placeholder
        yield from unknown_parts(said)
        if (sender := words(message.get("sender")).strip().lower()) in ("human", "user", "assistant"):
            lines += voices.line(sender, words(said), time, "Claude")
        else:
            yield unknown("role", sender)
        for pasted in message.get("attachments") or []:
            name, content = pasted.get("file_name") or "Pasted text", words(pasted.get("extracted_content"))
            lines += document_lines(Kind.ATTACHMENT, name, content, voices.time(time))
    started = voices.time(record.get("created_at"))
    yield Item(thread_of("claude", record.get("uuid") or (record.get("name"), started)), "claude", lines, started)


def project(record: dict[str, Any], voices: Voices) -> Item:
    own = words([record.get("description"), record.get("prompt_template")])
    lines = note_lines("", record.get("name") or "Project", own, voices.timezone)
    for document in record.get("docs") or []:
        name, time = document.get("filename") or "Document", voices.time(document.get("created_at"))
        lines += document_lines(Kind.ATTACHMENT, name, words(document.get("content")), time)
    thread = thread_of("claude", record.get("uuid") or record.get("name"))
    return Item(
        thread, "claude", [] if record.get("is_starter_project") else lines, voices.time(record.get("created_at"))
    )


def memories(record: dict[str, Any], voices: Voices) -> Item:
    text = words([record["conversations_memory"], *(record.get("project_memories") or {}).values()])
    return Item(thread_of("claude", "memories"), "claude", note_lines("", "Claude's memory", text, voices.timezone))


def _branch(messages: list[dict[str, Any]], current: Any) -> list[dict[str, Any]]:
    """Newer exports name each message's parent, which tells retries from the answer that was kept."""
    by_id = {message.get("uuid"): message for message in messages}
    if len(by_id) < len(messages) or not messages or not all(each.get("parent_message_uuid") for each in messages[1:]):
        return messages
    parents = {key: message.get("parent_message_uuid") for key, message in by_id.items()}
    if len({parent for parent in parents.values() if parent not in by_id}) > 1:  # a link is broken
        return messages
    last = current if current in by_id else messages[-1].get("uuid")
    return [by_id[key] for key in ancestry(parents, last)] or messages
