"""The built-in model. It runs in a process of its own, so that it can neither block nor crash the server."""

import asyncio
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import orjson

from agent.models.request import Chunks, ModelFault, fault_for
from agent.supervisor import cancel

RETRY_SECONDS = 900  # a model that failed to load is passed over for this long


class LocalModel:
    def __init__(self, name: str, environment: Mapping[str, str], tell: Callable[[str], None]) -> None:
        self._name = name
        self._environment = {**environment, "HF_HUB_DISABLE_TELEMETRY": "1", "RUST_LOG": "error"}
        self._tell = tell
        self._process: asyncio.subprocess.Process | None = None
        self._loading: asyncio.Task[None] | None = None
        self._retry_at = 0.0
        self._busy = asyncio.Lock()
        self._unfinished = 0  # answers that were abandoned, and whose remains are still to be read

    async def ready(self) -> None:
        if not self._loading or (self._retry_at and time.monotonic() > self._retry_at):
            self._retry_at, self._loading = 0, asyncio.create_task(self._load())
        await asyncio.shield(self._loading)

    async def stream(self, body: Mapping[str, Any]) -> Chunks:
        async with self._busy:
            await self.ready()
            assert self._process and self._process.stdin
            self._process.stdin.write(orjson.dumps(body) + b"\n")
            self._unfinished += 1
            while self._unfinished:
                line, ours = await self._read(), self._unfinished == 1
                self._unfinished -= bool(line.get("done") or line.get("overflow"))
                if ours and line.get("overflow"):
                    raise fault_for(413, "", "local")
                if ours:
                    yield line

    async def close(self) -> None:
        if self._loading:
            await cancel(self._loading)
        if self._process and self._process.returncode is None:
            self._process.kill()
            await self._process.wait()

    async def _load(self) -> None:
        self._unfinished = 0
        self._process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-m", "agent.models.local_worker", self._name),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=self._environment,
            cwd=Path(__file__).parents[2],
            start_new_session=True,
        )
        try:
            while not (line := await self._read()).get("ready"):
                self._tell(line["progress"])
        except ModelFault as fault:
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._tell(f"Passing over {self._name}: {fault}.")
            raise
        self._tell(f"{self._name} is ready.")

    async def _read(self) -> dict[str, Any]:
        assert self._process and self._process.stdout
        raw = await self._process.stdout.readline()
        line: dict[str, Any] = orjson.loads(raw) if raw else {"fault": "its process ended, perhaps for lack of memory"}
        if "fault" in line:
            self._retry_at = time.monotonic()
            raise ModelFault(line["fault"])
        return line
