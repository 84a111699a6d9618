"""Runs the API on a socket, for as long as a block lasts."""

import asyncio
import errno
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn

from memory.faults import Fault
from server.api.app import create_app
from server.runtime import Runtime


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the caller decides what a signal means


@contextmanager
def public_socket(host: str, port: int) -> Iterator[tuple[socket.socket, str]]:
    """A listening socket, and the URL at which this machine reaches it."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Fault(f"Port {port} is taken; choose another, as in `famulus serve {port + 1}`.") from None
        raise Fault(
            f"Cannot listen on {host}:{port} ({str(error.strerror).split(' (')[0]}); check the host and port."
        ) from None
    with listener:
        reached = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        yield listener, f"http://{f'[{reached}]' if ':' in reached else reached}:{listener.getsockname()[1]}"


@contextmanager
def private_socket() -> Iterator[tuple[socket.socket, str]]:
    """A Unix socket that only this user can reach. The home's own path may be too long for one."""
    with (
        tempfile.TemporaryDirectory(prefix="famulus-") as folder,
        socket.create_server(path := f"{folder}/api", family=socket.AF_UNIX) as listener,
    ):
        yield listener, path


@asynccontextmanager
async def serving(runtime: Runtime, listener: socket.socket) -> AsyncIterator[None]:
    config = uvicorn.Config(
        create_app(runtime),
        http="httptools",
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than the usual proxies', so that they never reuse a closed connection
        timeout_graceful_shutdown=int(runtime.assistant.settings.limits.stop_seconds) + 2,
    )
    server = _Server(config)
    running = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await runtime.assistant.stop(runtime.assistant.settings.limits.stop_seconds)  # this ends the open requests
        await running
