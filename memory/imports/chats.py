"""Tells an export's records apart by their shape, and reads those of no particular product."""

import re
from collections.abc import Iterator
from typing import Any

from memory.imports import chatgpt, claude
from memory.imports.items import Found, Item, LeftOut, Line, Unreadable, thread_of
from memory.imports.passages import blocks, tidy
from memory.imports.voices import ASSISTANT_NAMES, ASSISTANT_ROLES, OWNER_ROLES, Voices, unknown, unknown_parts, words

TEXT = ("text", "content", "message", "body")
TIME = ("time", "timestamp", "createdat", "createtime", "date")
CONVERSATION = ("conversation", "conversationid", "sessionid", "thread", "threadid", "chatid")
MANIFEST = "it only lists links; download the zips that it names, and import the folder that holds them"

_ROLE = "|".join((*OWNER_ROLES, *ASSISTANT_ROLES, *ASSISTANT_NAMES, "system"))
_TURN = re.compile(
    rf"(?:#{{1,6}} +\**({_ROLE})(?: said)?[:* ]*$"
    rf"|\*\*({_ROLE})(?: said)?(?::\*\*|\*\*:|\*\*$)|({_ROLE})(?: said)?:)\s*",
    re.IGNORECASE,
)


class ChatFile:
    def __init__(self, source: str, origin: str, voices: Voices) -> None:
        self._source, self._origin, self._voices = source, origin, voices
        self._session: object = origin  # for lines that name no conversation
        self._assistant = "OpenClaw" if source == "openclaw" else "Assistant"

    def read(self, record: Any) -> Iterator[Found]:
        match record:
            case Unreadable():
                raise record
            case {"mapping": _}:
                yield from chatgpt.conversation(record, self._voices)
            case {"chat_messages": _}:
                yield from claude.conversation(record, self._voices)
            case {"docs": list()} | {"prompt_template": str()}:
                yield claude.project(record, self._voices)
            case {"conversations_memory": _}:
                yield claude.memories(record, self._voices)
            case {"data_files": list()}:
                raise Unreadable(MANIFEST)
            case {"type": "session", "id": session} | {"type": "session_meta", "payload": {"id": session}}:
                self._session = session
            case dict():
                yield from self._generic(_fields(record))
            case _:
                raise Unreadable("it is not a conversation or a message")

    def _generic(self, record: dict[str, Any]) -> Iterator[Found]:
        identity = _first(record, CONVERSATION)
        listed = isinstance(record.get("messages"), list)
        if not listed and not any(name in record for name in TEXT):
            if "type" not in record:
                raise Unreadable("it is not a conversation, nor a message with a `text`")
            if not isinstance(record.get("payload"), dict):
                yield LeftOut("not part of the conversation")
                return
        read = [each for message in (record["messages"] if listed else [record]) for each in self._message(message)]
        yield from (each for each in read if isinstance(each, LeftOut))
        lines = [each for each in read if isinstance(each, Line)]
        if listed:
            started = self._voices.time(_first(record, TIME))
            identity = identity or record.get("id") or record.get("uuid") or record.get("title") or (started, lines[:1])
            yield Item(thread_of("chat", identity), self._source, lines, started)
        elif lines or not read:
            thread = thread_of("chat", self._session if identity is None else identity)
            yield Item(thread, self._source, lines, part_of=self._origin)

    def _message(self, written: dict[str, Any]) -> Iterator[Line | LeftOut]:
        time = _first(record := _fields(written), TIME)
        if record.get("ismeta") or record.get("issidechain") or record.get("iscompactsummary"):
            return
        if isinstance(inner := record.get("message", record.get("payload")), dict):  # an agent's session log
            if "role" not in inner and "type" in record:
                yield LeftOut("not part of the conversation")
                return
            record = record | _fields(inner)
        who = _first(record, ("speaker", "sender", "author", "from", "name"))
        name = words(who.get("name") or who.get("role") if isinstance(who, dict) else who).strip()
        role, text = words(record.get("role")), words(_first(record, TEXT))
        yield from (
            unknown_parts(_first(record, TEXT)) if record.keys() & TEXT else [unknown("type", record.get("type"))]
        )
        if not role and name.lower() == "claude":  # a person's name too
            yield from self._voices.line("user", text, time, name=name)
        else:
            yield from self._voices.line(role or name, text, time, self._assistant, name if role else "")


def transcript(text: str, voices: Voices) -> list[Line]:
    """A chat saved as Markdown, with `## User` or `**Assistant:**` before each turn. Nothing, if it is not one."""
    turns: list[tuple[str, list[str]]] = [("", [])]
    for block in blocks(tidy(text)):
        for line in [block.text] if block.code else block.text.split("\n"):
            if not block.code and (turn := _TURN.match(line)):
                turns.append((turn[1] or turn[2] or turn[3], []))
                line = line[turn.end() :]
            turns[-1][1].append(line)
        turns[-1][1].append("")
    roles = {role.lower() for role, _ in turns}
    if roles.isdisjoint(OWNER_ROLES) or roles.isdisjoint(ASSISTANT_ROLES + ASSISTANT_NAMES):
        return []
    said = ((role, "\n".join(lines).strip().removesuffix("\n---").strip()) for role, lines in turns)
    return [line for role, text in said for line in voices.line(role, text, None)]


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    return {name.strip().lower().replace("_", ""): value for name, value in record.items()}


def _first(record: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((record[name] for name in names if record.get(name) not in (None, "")), None)
