"""A thread's events as the lines of a chat."""

from bisect import bisect_left
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from agent.questions import opening
from agent.steps import SHOWN_CHARS, in_brief, unwrap
from agent.window import call_key, result_key
from memory.events import Event, Kind
from memory.log import fetch
from memory.tables.log import events, files

ROLES: dict[str, Literal["user", "assistant"]] = {
    Kind.MESSAGE: "user",
    Kind.COMMAND: "user",
    Kind.REPLY: "assistant",
    Kind.RECEIPT: "assistant",
}


class Attached(BaseModel):
    name: str
    id: int | None = None  # for /files/{id}; a document is kept only as its text
    media_type: str = ""


class ToolCall(BaseModel):
    name: str
    arguments: str
    result: str
    failed: bool
    held: bool  # for an approval, so it did not run then


class Details(BaseModel):
    speaker: str | None
    untrusted: bool
    failed: bool
    approvals: list[int]
    question: str  # the end of the line, where it asks for those approvals
    files: list[Attached] = []
    tools: list[ToolCall] = []


class Line(BaseModel):
    id: int
    role: Literal["user", "assistant"]
    content: str
    time: datetime
    details: Details | None = None


def read_lines(thread: str, limit: int, before: int, detailed: bool, connection: Connection) -> tuple[list[Line], bool]:
    """The lines, and whether there are earlier ones."""
    query = select(events).where(events.c.thread == thread, events.c.kind.in_(ROLES), events.c.id < before)
    found = fetch(connection, query.order_by(events.c.id.desc()).limit(limit + 1))
    after = found.pop().id if len(found) > limit else 0
    said = [event for event in reversed(found) if "for" not in event.data]
    details = _details(connection, said, after) if detailed and said else {}
    return [
        Line(
            id=event.id,
            role=ROLES[event.kind],
            content=event.text,
            time=datetime.fromtimestamp(event.time, UTC),
            details=details.get(event.id),
        )
        for event in said
    ], bool(after)


def _question(event: Event) -> str:
    """From the last opening on, so that a model which writes one cannot have a receipt pass for the question."""
    asked = event.data.get("approvals", ())
    start = min((found for number in asked if (found := event.text.rfind(opening(number))) >= 0), default=None)
    return "" if start is None else event.text[start:]


def _details(connection: Connection, said: list[Event], after: int) -> dict[int, Details]:
    """An attachment belongs to the line that follows it, and a tool call to the reply that follows it."""
    details = {
        event.id: Details(
            speaker=event.speaker,
            untrusted=event.untrusted,
            failed=bool(event.data.get("failed")),
            approvals=event.data.get("approvals", []),
            question=_question(event),
        )
        for event in said
    }
    ids, replies = list(details), [event.id for event in said if event.kind == Kind.REPLY]
    span = (events.c.thread == said[0].thread, events.c.id > after, events.c.id <= ids[-1])

    held = select(events.c.id, events.c.data, files.c.id, files.c.name, files.c.media_type).outerjoin(files)
    wanted = (events.c.kind == Kind.ATTACHMENT) | (events.c.kind.in_(ROLES) & files.c.id.is_not(None))
    for event, data, number, name, media_type in connection.execute(held.where(*span, wanted).order_by(events.c.id)):
        attached = Attached(name=data.get("label") or name or "", id=number, media_type=media_type or "")
        details[ids[bisect_left(ids, event)]].files.append(attached)

    shown = select(events.c.key, func.substr(events.c.text, 1, SHOWN_CHARS), events.c.data)
    rows = connection.execute(shown.where(*span, events.c.kind == Kind.RESULT))
    results = {key: (text, bool(data.get("failed")), "approval" in data) for key, text, data in rows}
    steps = select(events).where(*span, events.c.kind == Kind.STEP, events.c.id < max(replies, default=0))
    for step in fetch(connection, steps.order_by(events.c.id)):
        for index, call in enumerate(step.data.get("calls", ())):
            name, arguments = unwrap(call)
            result, failed, asked = results.get(result_key(call_key(step, index)), ("", True, False))
            details[replies[bisect_left(replies, step.id)]].tools.append(
                ToolCall(name=name, arguments=in_brief(arguments), result=result, failed=failed, held=asked)
            )
    return details
