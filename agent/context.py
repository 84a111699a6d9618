"""What a tool or a command is handed, and what it hands back."""

from collections.abc import Sequence
from dataclasses import dataclass

from agent.profile import Profile
from agent.threads import Thread
from memory.events import Event, File


@dataclass(frozen=True, slots=True)
class Context:
    thread: Thread
    profile: Profile
    key: str  # names this call, and is the same when it runs again after a crash
    tainted: bool = False
    turn: int | None = None  # set when the model made the call; a command or a job's fixed call has none
    seen: Sequence[Event] = ()  # what the prompt held
    approved: bool = False  # the owner has just approved this very call


@dataclass(frozen=True, slots=True)
class Result:
    text: str
    untrusted: bool | None = None  # unset: as the tool declares
    failed: bool = False
    receipt: str = ""  # words of code's own that join the reply, whatever the model says
    files: Sequence[File] = ()  # sent with the reply
    approval: int | None = None  # the call has not run, and waits for this approval
    outside: bool = False  # it came from outside just now, so its links are not of the model's making
    echo: bool = False  # it is untrusted only in that it may repeat what a tainted model wrote
    opened: int | None = None  # the stored picture that it brings back into view
    cost: float | None = None  # what a paid call did cost, if not what the tool declares
