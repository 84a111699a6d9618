"""Runs another program, with a time limit, bounded output and no secret in its environment."""

import asyncio
import os
import signal
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from memory.faults import Fault

LINGER_SECONDS = 0.5  # for output that is still in the pipes once the program has ended


@dataclass(frozen=True, slots=True)
class Finished:
    status: int | None  # None: it ran out of time
    output: str
    errors: str

    def __str__(self) -> str:
        ending = (
            "Killed at the time limit." if self.status is None else f"Exit status {self.status}." if self.status else ""
        )
        return "\n".join(part for part in (self.output.rstrip(), self.errors.rstrip(), ending) if part) or "(no output)"


class _Capture(asyncio.SubprocessProtocol):
    """Keeps the start and the end of each stream."""

    def __init__(self, limit: int) -> None:
        self._half = limit // 2
        self._data, self._dropped = {1: bytearray(), 2: bytearray()}, {1: 0, 2: 0}
        self.exited, self.drained = asyncio.Event(), asyncio.Event()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        kept = self._data[fd]
        kept += data
        if (excess := len(kept) - 2 * self._half) > 0:
            del kept[self._half : self._half + excess]
            self._dropped[fd] += excess

    def process_exited(self) -> None:
        self.exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()

    def text(self, fd: int) -> str:
        gap = f"\n[{self._dropped[fd]:,} bytes left out]\n".encode() if self._dropped[fd] else b""
        return (self._data[fd][: self._half] + gap + self._data[fd][self._half :]).decode(errors="replace")


async def run_program(
    command: Sequence[str | Path],
    environment: Mapping[str, str],
    *,
    seconds: float,
    folder: Path | None = None,
    input: bytes = b"",
    output_bytes: int = 200_000,
) -> Finished:
    """`environment` is `settings.child_environment`, plus what this program needs. Its children end with it."""
    try:
        transport, capture = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Capture(output_bytes),
            *map(str, command),
            env=dict(environment),
            cwd=folder,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        raise Fault(f"Cannot run {command[0]}: {getattr(error, 'strerror', error)}.") from None
    try:
        if pipe := transport.get_pipe_transport(0):
            with suppress(RuntimeError):  # it may have ended already
                pipe.write(input)  # type: ignore[attr-defined]
            pipe.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await capture.exited.wait()
        status = transport.get_returncode()
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(transport.get_pid(), signal.SIGKILL)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_SECONDS):
                    await capture.drained.wait()
        finally:
            transport.close()
    return Finished(status, capture.text(1), capture.text(2))
