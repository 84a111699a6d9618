"""What the assistant needs of a channel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from agent.threads import Thread
from memory.events import Event, File
from memory.faults import Fault

Piece = Mapping[str, Any]  # one request to the service, in JSON of the channel's own making


@dataclass(frozen=True, slots=True)
class Attachment:
    """Anything that came with a message and that its sender may not have written."""

    label: str  # such as "quoted mail" or "report.pdf"
    text: str = ""
    file: File | None = None
    untrusted: bool = True  # unless code has found the same words in a clean event


@dataclass(frozen=True, slots=True)
class Incoming:
    thread: Thread
    text: str
    key: str | None = None  # channel, account and the provider's id: a message is taken once
    speaker: str | None = None  # unset: the owner
    source: str = ""  # unset: the thread's channel
    attachments: Sequence[Attachment] = ()
    untrusted: bool = False  # the words of anyone but the owner are, whatever this says
    answer: bool = True  # if not, it is only kept for search
    origin: Mapping[str, Any] = field(default_factory=dict)  # comes back in the reply's `data["origin"]`


@dataclass(frozen=True, slots=True)
class Outgoing:
    """`event.data` may hold `origin`, `subject`, and `buttons`: rows of (label, the slash command to send)."""

    event: Event
    address: str
    files: Sequence[File]


class RetryLater(Fault):
    """The service certainly did not take the piece, and may later."""

    def __init__(self, reason: str, seconds: float | None = None) -> None:
        super().__init__(reason)
        self.seconds = seconds


class Rejected(Fault):
    """The service did not take the piece, and never will."""


class Channel(Protocol):
    name: str
    proves_owner: bool  # so that approvals may be asked there
    idempotent_seconds: float  # how long the service remembers a send's key; 0 if it takes none

    async def listen(self) -> None:
        """Hands messages to the inbox, and acknowledges each only after that. It is restarted if it raises."""

    async def conversation(self, to: str) -> Thread | None:
        """The thread that reaches an address or "owner". None if the owner has none here; a Fault if `to` is bad."""

    async def split(self, message: Outgoing) -> Sequence[Piece]: ...

    def pause(self, address: str) -> float:
        """Seconds to leave between two pieces to this address."""

    async def send(self, message: Outgoing, piece: Piece, key: str) -> None:
        """Raises RetryLater or Rejected when the outcome is known. After any other exception it is unknown."""
