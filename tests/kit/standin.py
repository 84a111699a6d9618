"""The base of every stand-in: a real HTTP server on a loopback port."""

import asyncio
import inspect
import time

from aiohttp import web


class StandIn:
    """Subclasses define `async def handle(request)`. Use one as `async with Kind() as service`."""

    async def __aenter__(self):
        self._runner = web.ServerRunner(
            web.Server(self.handle, handler_cancellation=True, request_factory=self._request), shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=512).start()
        self.host = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"http://{self.host}"
        return self

    async def __aexit__(self, *_):
        await self._runner.cleanup()

    def _request(self, *parts):
        return web.BaseRequest(*parts, asyncio.get_running_loop(), client_max_size=2**27)


async def eventually(check, seconds=20):
    """The first true value of `check`, which may be async."""
    deadline = time.monotonic() + seconds
    while True:
        value = check()
        if value := (await value if inspect.isawaitable(value) else value):
            return value
        assert time.monotonic() < deadline, f"still not true after {seconds} s"
        await asyncio.sleep(0.01)
