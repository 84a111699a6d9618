"""What a search returns."""

from dataclasses import dataclass

from memory.events import Event


@dataclass(frozen=True, slots=True)
class Hit:
    """A passage of an event. The log keeps where it lies, never a copy of it."""

    event: Event
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.event.text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]
    withheld: int  # untrusted matches that were left out
