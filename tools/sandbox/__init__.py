"""Places to run code that the model wrote. None of them is this process."""

from dataclasses import dataclass
from typing import Literal, Protocol

from agent.context import Result

Language = Literal["python", "javascript", "typescript"]
OUTPUT_BYTES = 200_000
MEGABYTE = 2**20


@dataclass(frozen=True, slots=True)
class Limits:
    seconds: float
    megabytes: int


class Sandbox(Protocol):
    async def run(self, code: str, language: Language = "python") -> Result:
        """What the code printed. Code that fails gives a failed result; a sandbox that fails raises a Fault."""
        ...


class Output:
    """Keeps the start and the end of a text that may grow without bound."""

    def __init__(self, text: str = "") -> None:
        self._kept, self._dropped = bytearray(), 0
        self.add(text)

    def add(self, text: str) -> None:
        self._kept += text.encode(errors="replace")
        if (excess := len(self._kept) - OUTPUT_BYTES) > 0:
            del self._kept[OUTPUT_BYTES // 2 : OUTPUT_BYTES // 2 + excess]
            self._dropped += excess

    def __str__(self) -> str:
        gap = f"\n[{self._dropped:,} bytes left out]\n".encode() if self._dropped else b""
        return (self._kept[: OUTPUT_BYTES // 2] + gap + self._kept[OUTPUT_BYTES // 2 :]).decode(errors="ignore")


def outcome(*parts: str, failed: bool = False) -> Result:
    return Result("\n".join(part.rstrip() for part in parts if part.strip()) or "(no output)", failed=failed)
