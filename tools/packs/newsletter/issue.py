from dataclasses import dataclass, field
from enum import StrEnum

DAY = 86400


class Fate(StrEnum):
    """What became of an issue at one destination."""

    SENT = "sent"
    QUEUED = "queued"  # the outbox has it
    HELD = "held back"  # by a budget
    FAILED = "failed"
    UNKNOWN = "outcome unknown"


@dataclass(frozen=True, slots=True)
class Story:
    headline: str
    takeaway: str
    url: str
    sources: str


@dataclass(slots=True)
class Issue:
    """Its words are `plain`."""

    number: int
    title: str
    time: float
    hook: str
    stories: list[Story]
    marks: list[list[list[str]]] = field(default_factory=list)  # each story's links and words
    call: str = ""  # the key of the call that made it
    scheduled: bool = False
    destinations: list[str] = field(default_factory=list)
    fates: dict[str, list[str]] = field(default_factory=dict)  # by destination, a Fate and its detail; set at the end

    @property
    def heading(self) -> str:
        return f"{self.title}, issue {self.number}"

    def key(self, destination: str) -> str:
        """The same in whichever run publishes it, which is what makes that happen once."""
        return f"newsletter:{self.number}:{destination}"
