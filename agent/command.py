"""Slash commands. They are answered by code, on every channel, with no model."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal, TypedDict, Unpack

from agent.context import Context, Result
from agent.policy import Who

Group = Literal["Chat", "Permission", "Memory", "Work"]


@dataclass(frozen=True, slots=True)
class Handover:
    """A command's way to pass work to the model, whose reply then answers the command."""

    task: str


Handler = Callable[[Context, str], Awaitable[str | Result | Handover]]


@dataclass(frozen=True, slots=True)
class Command:
    """A command runs again if the process dies before its answer is stored, so side effects go through the executor."""

    name: str
    summary: str
    run: Handler
    group: Group
    usage: str = ""
    aliases: tuple[str, ...] = ()
    reach: Who = Who.OWNER
    urgent: bool = False  # it skips the thread's queue, so it must be quick
    everyday: bool = False  # it is in the short /help


class CommandOptions(TypedDict, total=False):
    usage: str
    aliases: tuple[str, ...]
    reach: Who
    urgent: bool
    everyday: bool


def command(name: str, group: Group, **options: Unpack[CommandOptions]) -> Callable[[Handler], Command]:
    """Makes a command of `async (context, argument)`. Its docstring is its line in /help."""
    return lambda run: Command(name, " ".join((run.__doc__ or "").split()).rstrip("."), run, group, **options)


def parse_command(text: str) -> tuple[str, str] | None:
    """The name and the argument. A path such as /etc/hosts is not a command."""
    first, *rest = text.split(maxsplit=1) or [""]
    match = re.fullmatch(r"/([A-Za-z_]\w*)(?:@\w+)?", first)
    return (match[1].lower(), "".join(rest).strip()) if match else None
