"""A connection whose module is imported, and which is opened, only when a tool first needs it."""

from collections.abc import Awaitable, Callable
from typing import Generic, Protocol, TypeVar

from memory.faults import Fault


class Closable(Protocol):
    async def close(self) -> None: ...


T = TypeVar("T", bound=Closable)


class OnDemand(Generic[T]):
    def __init__(self, make: Callable[[], Awaitable[T]], missing: str) -> None:
        """`missing` is empty, or says what must be set up first."""
        self._make, self._missing = make, missing
        self._made: T | None = None

    async def __call__(self) -> T:
        if self._missing:
            raise Fault(self._missing)
        if not self._made:
            made = await self._make()
            self._made = self._made or made  # another call may have come first
        return self._made

    async def close(self) -> None:
        if self._made:
            await self._made.close()
