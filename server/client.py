"""How a command reaches the assistant: through the process that holds the home, or by holding it itself."""

import asyncio
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from json import dumps, loads
from typing import Any
from urllib.parse import urlencode

import httpcore

from agent.home import Home
from memory.faults import Fault
from server import lock
from server.config import Config
from server.token import api_token

PATIENT_SECONDS = 2


class Client:
    """It uses httpcore, since importing httpx on top of it would take longer than most commands' work."""

    def __init__(self, config: Config, pool: httpcore.AsyncConnectionPool, base: str) -> None:
        self._config, self._home, self._pool, self._base = config, Home(config.home), pool, base

    async def request(self, method: str, path: str, **options: Any) -> Any:
        async with self._open(method, path, "application/json", **options) as response:
            return loads(await response.aread())

    async def events(self, method: str, path: str, **options: Any) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        async with self._open(method, path, "text/event-stream", **options) as response:
            rest = b""
            async for data in response.aiter_stream():
                *frames, rest = (rest + data).split(b"\n\n")
                for frame in frames:
                    if frame.startswith(b"event: "):
                        kind, _, payload = frame.removeprefix(b"event: ").partition(b"\ndata: ")
                        if kind == b"error":
                            raise Fault(loads(payload)["detail"])
                        yield kind.decode(), loads(payload)

    def say(self, text: str, thread: str) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        text = text.encode(errors="replace").decode()
        return self.events("POST", "/message", json={"content": text, "thread_id": thread, "source": "terminal"})

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, accept: str, *, params: Mapping[str, Any] = {}, json: Any = None
    ) -> AsyncIterator[httpcore.Response]:
        url = f"{self._base}{path}?{urlencode(params, doseq=True)}"
        bearer = f"Bearer {api_token(self._config, self._home)}"
        headers = {b"Authorization": bearer.encode(), b"Accept": accept.encode(), b"Content-Type": b"application/json"}
        content = None if json is None else dumps(json, ensure_ascii=False).encode(errors="backslashreplace")
        try:
            async with self._pool.stream(method, url, headers=[*headers.items()], content=content) as response:
                if response.status == 401:
                    raise Fault("The running Famulus has another API token; give both the same FAMULUS_API_TOKEN.")
                if response.status >= 400:
                    raise Fault(loads(await response.aread())["detail"])
                yield response
        except (httpcore.NetworkError, httpcore.ProtocolError):
            raise Fault("The server stopped; whatever it had accepted is answered at its next start.") from None


@asynccontextmanager
async def connect(config: Config, address: str | None = None) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        address = address or await _find_or_become_holder(config, stack)
        socket, base = (None, address) if address.startswith("http") else (address, "http://famulus")
        pool = await stack.enter_async_context(httpcore.AsyncConnectionPool(uds=socket, keepalive_expiry=5))
        yield Client(config, pool, base)


def running_at(config: Config) -> str | None:
    """The address of the process that holds the home, if one does and is ready."""
    try:
        with lock.hold(config.home):
            return None
    except lock.HomeInUse:
        return lock.holder_address(config.home)


async def _find_or_become_holder(config: Config, stack: AsyncExitStack) -> str:
    waited = 0.0
    while True:
        try:
            with lock.hold(config.home):
                pass
            address: str = await stack.enter_async_context(import_module("server.transient").transient_server(config))
            return address
        except lock.HomeInUse:
            if found := lock.holder_address(config.home):
                return found
        if waited < PATIENT_SECONDS <= (waited := waited + 0.05):
            print("Waiting for another famulus command to finish…", file=sys.stderr)
        await asyncio.sleep(0.05)
