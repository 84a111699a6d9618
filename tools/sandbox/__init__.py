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


def outcome(*parts: str, failed: bool = False) -> Result:
    return Result("\n".join(part.rstrip() for part in parts if part.strip()) or "(no output)", failed=failed)
