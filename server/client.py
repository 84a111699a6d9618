"""How a command reaches the assistant: through the process that holds the home, or by holding it itself."""

import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import Any

import httpx

from agent.home import Home
from memory.faults import Fault
from server import lock
from server.config import Config
from server.settings import server_settings
from server.token import api_token

PATIENT_SECONDS = 2


class Client:
    def __init__(self, http: httpx.AsyncClient) -> None:
        self.http = http

    async def request(self, method: str, path: str, **options: Any) -> Any:
        async with self._open(method, path, **options) as response:
            return json.loads(await response.aread())

    async def events(self, method: str, path: str, **options: Any) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        async with self._open(method, path, headers={"Accept": "text/event-stream"}, **options) as response:
            rest = b""
            async for data in response.aiter_bytes():
                *frames, rest = (rest + data).split(b"\n\n")
                for frame in frames:
                    if frame.startswith(b"event: "):
                        kind, _, payload = frame.removeprefix(b"event: ").partition(b"\ndata: ")
                        if kind == b"error":
                            raise Fault(json.loads(payload)["detail"])
                        yield kind.decode(), json.loads(payload)

    def say(self, text: str, thread: str) -> AsyncIterator[tuple[str, dict[str, Any]]]:
        text = text.encode(errors="replace").decode()
        return self.events("POST", "/message", json={"content": text, "thread_id": thread, "source": "terminal"})

    @asynccontextmanager
    async def _open(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx.Response]:
        try:
            async with self.http.stream(method, path, **options) as response:
                if response.is_error:
                    raise Fault(json.loads(await response.aread())["detail"])
                yield response
        except httpx.TransportError:
            raise Fault("The server stopped; whatever it had accepted is answered at its next start.") from None


@asynccontextmanager
async def connect(config: Config, address: str | None = None) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        address = address or await _find_or_become_holder(config, stack)
        over_tcp = address.startswith("http")
        home, settings = Home(config.home), server_settings(config)

        def sign(request: httpx.Request) -> httpx.Request:
            request.headers["Authorization"] = f"Bearer {api_token(settings, home)}"
            return request

        # Only this machine is ever reached, and without TLS, so loading certificates would be time lost.
        transport = httpx.AsyncHTTPTransport(uds=None if over_tcp else address, verify=False)
        base = address if over_tcp else "http://famulus"
        http = httpx.AsyncClient(base_url=base, auth=sign, transport=transport, timeout=None, trust_env=False)
        yield Client(await stack.enter_async_context(http))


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
