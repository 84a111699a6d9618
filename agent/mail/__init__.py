"""Mail, and what the assistant needs of a mailbox. This module is light; fetch `agent.mail.imap` with `load`."""

import hashlib
import re
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from email.utils import getaddresses
from typing import Annotated, Any, Literal, Protocol

from pydantic import Field

from memory.events import File
from memory.faults import Fault
from memory.section import Maybe, Section, UserPath

MAIL_BYTES = 40_000_000  # of a larger mail, only the headers are read
BODY_CHARS = 200_000
Port = Annotated[int, Field(ge=1, le=65535)]
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]{1,64}@(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z0-9-]{2,63}", re.ASCII)


class Server(Section):
    host: str
    port: Port
    security: Literal["", "tls", "starttls"]  # empty: by the port. There is no plain text


class Account(Section):
    """A mailbox that is reached by IMAP and SMTP."""

    address: str
    username: str  # empty: the address
    password: Annotated[str, Field(repr=False)]
    imap: Server
    smtp: Server
    folder: str
    ca_file: Maybe[UserPath]  # for servers with a certificate of their own making
    dns_server: str  # HOST or HOST:PORT, for DKIM keys; empty: this machine's


class Unreadable(Fault):
    """The mail is gone or broken, so that asking again will not help."""


class Unproven(Fault):
    """The sender could not be checked just now, and perhaps can be later."""


@dataclass(frozen=True, slots=True)
class Mail:
    """All of it is the sender's claim, until `Mailbox.doubt` finds nothing."""

    id: str  # the mailbox's name for it
    thread: str
    sender: str  # a bare address in lower case; empty unless From holds exactly one
    recipients: Sequence[str]  # To and Cc
    subject: str
    time: float  # of its arrival
    unread: bool = False
    message_id: str = ""
    references: Sequence[str] = ()
    headers: Mapping[str, str] = field(default_factory=dict)  # by lower-case name
    text: str = ""  # the whole body, quotes included
    files: Sequence[File] = ()
    left_out: Sequence[str] = ()  # a sentence for each part that could not be fetched
    evidence: Any = field(default=None, repr=False)  # what its mailbox judges the sender by

    def answering(self) -> dict[str, Any]:
        """The fields of a Draft that answers this mail, as JSON."""
        subject = self.subject if self.subject.lower().startswith("re:") else f"Re: {self.subject}".strip()
        chain = [*self.references[:1], *self.references[1:][-18:], self.message_id]
        return {"subject": subject, "answers": self.id, "thread": self.thread, "references": [*filter(None, chain)]}


@dataclass(frozen=True, slots=True)
class Draft:
    """It goes to `to` alone, whatever Reply-To and Cc the mail that it answers had."""

    to: str
    text: str  # Markdown
    subject: str
    answers: str = ""  # a mail's id
    thread: str = ""
    references: Sequence[str] = ()
    files: Sequence[File] = ()
    name: str = ""  # shown beside the sender's address
    automatic: bool = True  # says so in a header, so that other robots do not answer it

    @property
    def headers(self) -> dict[str, str]:
        return {"Auto-Submitted": "auto-replied" if self.answers else "auto-generated"} if self.automatic else {}


class Mailbox(Protocol):
    async def address(self) -> str: ...

    async def place(self) -> Any:
        """JSON that stands for "after every mail that is here now"."""

    def arrivals(self, place: Any) -> AsyncIterator[tuple[str, Any]]:
        """The id of each later mail, oldest first, and the place after it. Store a mail before asking for the next."""

    async def search(self, words: str = "", *, sender: str = "", unread: bool = False, limit: int = 20) -> list[Mail]:
        """Newest first, without bodies."""

    async def read(self, mail_id: str) -> Mail:
        """It does not mark the mail as read."""

    async def doubt(self, mail: Mail) -> str:
        """Why a mail from `read` may not be from its sender; empty if that is proven. It may raise Unproven."""

    async def send(self, draft: Draft, key: str) -> str:
        """Returns the mail's thread. Raises RetryLater or Rejected when the outcome is known."""

    async def check(self) -> str:
        """What works, or a Fault with the fix."""

    async def close(self) -> None: ...


def addresses(*headers: str) -> list[str]:
    """The well-formed addresses, in lower case."""
    found = (address for header in headers for _, address in getaddresses([header[:10_000]]))
    return list(dict.fromkeys(address.lower() for address in found if _ADDRESS.fullmatch(address)))


def sole_address(*headers: str) -> str:
    found = addresses(*headers)
    return found[0] if len(found) == 1 and sum(map(len, headers)) < 2000 else ""


def one_line(text: str, limit: int = 300) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", text[: limit * 4]).split())[:limit]


def digest(*parts: str) -> str:
    """A short, safe name for things that a sender chose."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]
