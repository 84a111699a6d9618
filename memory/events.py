"""What the log is made of."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from sqlalchemy import ColumnElement, true

OWNER = "owner"  # the audience of the owner's private memory


class Kind(StrEnum):
    MESSAGE = "message"  # a person's words, or a job's task
    ATTACHMENT = "attachment"  # what came with a message: a file, a forward, quoted mail
    NOTICE = "notice"  # code tells the model something, such as the outcome of an approval
    COMMAND = "command"  # a slash command
    RECEIPT = "receipt"  # code's answer to a command
    STEP = "step"  # the model calls tools
    INTENT = "intent"  # a side effect is about to start
    RESULT = "result"  # what a tool call gave
    REPLY = "reply"  # what the assistant said
    SUMMARY = "summary"  # stands in for the older part of a thread
    FACT = "fact"  # something that a person asked to have remembered
    NOTE = "note"
    DOCUMENT = "document"  # a passage of an imported file


@dataclass(frozen=True, slots=True)
class File:
    name: str
    media_type: str
    content: bytes


@dataclass(slots=True)
class Event:
    """The fields are in the order of the table's columns, so that a row unpacks straight into one."""

    thread: str
    kind: str
    text: str
    audience: str
    untrusted: bool
    speaker: str | None = None
    source: str = ""  # the channel or import that it came by
    time: float = field(default_factory=lambda: time.time())
    turn: int | None = None  # for what a turn wrote: the id of that turn's first input
    key: str | None = None  # the log keeps one event per key
    data: Mapping[str, Any] = field(default_factory=dict)
    id: int = 0


def visible_to(audience: str, column: ColumnElement[str]) -> ColumnElement[bool]:
    """The audience filter: the owner sees every row, anyone else only their own."""
    return true() if audience == OWNER else column == audience
