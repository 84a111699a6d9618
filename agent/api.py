"""Calls to outside services over HTTP, with failures worded for a person."""

import asyncio
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from memory.discovery import load
from memory.faults import Fault

if TYPE_CHECKING:
    import httpx

RESPONSE_BYTES = 50_000_000


class ApiFault(Fault):
    """`response` is None if there was none. `sent` is false only if the request certainly never arrived."""

    def __init__(self, reason: str, response: "httpx.Response | None" = None, *, sent: bool = True) -> None:
        super().__init__(reason)
        self.response, self.sent = response, sent
        self.status = response.status_code if response else 0
        self.refused = not sent or 400 <= self.status < 500  # so nothing was done, and nothing is owed


class Api:
    """One service. It costs nothing until its first call, and never repeats a request by itself."""

    def __init__(self, name: str, base_url: str = "", headers: Mapping[str, str] | None = None, key: str = "") -> None:
        """`key` is the variable to name when the service refuses it."""
        self._name, self._key = name, key
        self._options = {"base_url": base_url, "headers": {"User-Agent": "famulus", **(headers or {})}, "timeout": 30}
        self._client: httpx.AsyncClient | None = None
        self._opening = asyncio.Lock()

    async def request(self, method: str, path: str, *, allow: tuple[int, ...] = (), **options: Any) -> "httpx.Response":
        """Takes httpx's options. A status of 400 or more is an ApiFault, unless it is in `allow`."""
        library = await load("httpx")
        async with self._opening:
            client = self._client = self._client or await asyncio.to_thread(library.AsyncClient, **self._options)
        try:
            async with client.stream(method, path, **options) as response:
                body = bytearray()
                async for data in response.aiter_bytes():
                    body += data
                    if len(body) > RESPONSE_BYTES:
                        raise ApiFault(f"{self._name} sent more than {RESPONSE_BYTES // 1_000_000} MB.")
        except (library.HTTPError, library.InvalidURL) as error:
            unsent = isinstance(error, library.ConnectError | library.ConnectTimeout | library.InvalidURL)
            what = "could not be reached" if unsent else "did not answer"
            raise ApiFault(f"{self._name} {what} ({type(error).__name__}).", sent=not unsent) from None
        headers = [pair for pair in response.headers.multi_items() if pair[0] != "content-encoding"]
        whole: httpx.Response = library.Response(
            response.status_code, headers=headers, content=bytes(body), request=response.request
        )
        if whole.is_error and whole.status_code not in allow:
            fix = f"; check {self._key}" if self._key and whole.status_code in (401, 403) else ""
            said = " ".join(whole.text[:300].split())
            raise ApiFault(f"{self._name} answered {whole.status_code}{f' ({said})' if said else ''}{fix}.", whole)
        return whole

    async def json(self, method: str, path: str, **options: Any) -> Any:
        response = await self.request(method, path, **options)
        try:
            return response.json() if response.content else None
        except ValueError:
            raise ApiFault(f"{self._name} answered with something that is not JSON.", response) from None

    async def close(self) -> None:
        if self._client:
            await self._client.aclose()
            self._client = None
