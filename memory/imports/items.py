"""What readers hand to the importer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any, Literal, Protocol

from memory.events import Kind

SourceKind = Literal["chat", "chatgpt", "claude", "obsidian", "openclaw", "memories", "auto"]
THREAD_PREFIX = "@import:"
UPLOAD_PREFIX = "upload:"
UNCHANGED = "already imported"
FORGOTTEN = "forgotten at your request"
NAME_TAKEN = "a different skill of that name is here; delete that one to take this"
EMPTY = "empty"
NOT_UTF8 = "it is not UTF-8 text; save it as UTF-8"


class Unreadable(Exception):
    """One item cannot be imported. The message says why, and quotes nothing of it."""


class Files(Protocol):
    """The home, which belongs to the floor above."""

    folder: Path
    encrypted: bool

    def read(self, name: str) -> str | None: ...

    async def write(self, name: str, text: str) -> None: ...

    async def delete(self, name: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Source:
    kind: SourceKind
    path: Path
    upload: str = ""  # the file's own name, if `path` is only a copy that was sent to us
    summarise: bool = False
    unseal: Callable[[], IO[bytes]] | None = None  # opens an upload, which lies on disk encrypted

    @property
    def origin(self) -> str:
        """What identifies it from one run to the next."""
        return UPLOAD_PREFIX + self.upload if self.upload else printable(str(self.path))


@dataclass(slots=True)
class Line:
    """A message, or a passage of a file: one event."""

    kind: Kind
    text: str
    speaker: str | None = None
    time: float | None = None  # only if its source states one
    untrusted: bool = False
    data: Mapping[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Item:
    """A conversation, a line of a chat file, or a note."""

    thread: str
    source: str
    lines: Sequence[Line]
    time: float | None = None  # for lines that state none
    stamp: str = ""  # a file's size and date. Its lines replace the thread's, where a conversation's only add to them
    name: str = ""
    part_of: str = ""  # for a line of a chat file: that file, in which its conversation goes on
    counted: bool = True  # in the report, and against the limit


@dataclass(frozen=True, slots=True)
class Skill:
    name: str
    files: Mapping[str, str]


@dataclass(frozen=True, slots=True)
class LeftOut:
    reason: str
    name: str = ""
    failed: bool = False


Found = Item | Skill | LeftOut


def digest(*parts: object) -> str:
    return blake2b("\0".join(map(str, parts)).encode(errors="surrogatepass"), digest_size=12).hexdigest()


def thread_of(*identity: object) -> str:
    """A hash, since a thread's id must not give away a title that has been forgotten."""
    return THREAD_PREFIX + digest(*identity)


def printable(name: str) -> str:
    """A file's name need not be valid Unicode."""
    return name.encode(errors="replace").decode()
