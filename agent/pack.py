"""A pack is the unit of extension: everything that one feature or channel adds to the assistant."""

import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from agent.channel import Channel
from agent.command import Command
from agent.profile import Profile
from agent.threads import Thread
from agent.tool import Tool
from memory.faults import Fault

if TYPE_CHECKING:
    from agent.jobs import Job

MOUNTED = "@packs"  # the topic that tells of a pack being added, replaced or removed
Service = Callable[[], Awaitable[None]]
Webhook = Callable[[Mapping[str, str], bytes], Awaitable[None]]  # takes headers by lower-case name, and the body


class Unverified(Fault):
    """A webhook call without its provider's proof."""


@dataclass(frozen=True)
class Pack:
    name: str
    summary: str = ""  # a few words for the prompt's index; a pack with none is not listed
    instructions: str = ""  # the model reads these when it loads the pack
    tools: Sequence[Tool] = ()
    commands: Sequence[Command] = ()
    missing: str = ""  # what would enable it, or more of it

    # Tools that come and go. It is given the name of the one that is wanted, or "" for all.
    more_tools: Callable[[str], Awaitable[Sequence[Tool]]] | None = None
    # Adjusts a thread's profile before each model call, given the newest words. It is on every turn's path.
    shape: Callable[[Profile, Thread, str], Awaitable[None]] | None = None

    # The schedules of the agent in this pack's folder, each with a name. They are off until the owner enables it.
    jobs: Callable[[], Awaitable[Sequence["Job"]]] | None = None

    channel: Channel | None = None
    webhooks: Mapping[str, Webhook] = field(default_factory=dict)
    services: Mapping[str, Service] = field(default_factory=dict)  # run while a server does; restarted if they raise
    everywhere: Sequence[str] = ()  # the services that each of several machines runs; one machine runs each other
    status: Callable[[], Awaitable[str]] | None = None  # a line for /status
    check: Callable[[], Awaitable[str]] | None = None  # for `doctor`: what works, or a Fault with the fix
    # Erases a phrase, or with None everything, from the pack's own files. It returns those that still hold it.
    forget: Callable[[re.Pattern[str] | None], Awaitable[Sequence[Path]]] | None = None
    close: Callable[[], Awaitable[None]] | None = None
