"""One request, to addresses that have been checked."""

import socket

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from memory.faults import Fault
from tools.fetching import PAGE_BYTES, Page, destination

HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Famulus)", "Accept": "text/html, text/*;q=0.9, */*;q=0.8"}


class _Pinned(AbstractResolver):
    """A second look-up could give another answer."""

    def __init__(self, addresses: list[str]) -> None:
        self._addresses = addresses

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        families = (socket.AF_INET6 if ":" in address else socket.AF_INET for address in self._addresses)
        return [
            ResolveResult(hostname=host, host=address, port=port, family=each, proto=0, flags=socket.AI_NUMERICHOST)
            for address, each in zip(self._addresses, families, strict=True)
        ]

    async def close(self) -> None:
        pass


async def get(url: str, addresses: list[str]) -> Page:
    try:
        target = URL(url).with_host(destination(url)[0])  # so that no two parsers can disagree about the host
        connector = aiohttp.TCPConnector(resolver=_Pinned(addresses))
        async with (
            aiohttp.ClientSession(connector=connector, headers=HEADERS, max_field_size=2**16) as session,
            session.get(target, allow_redirects=False) as response,
        ):
            body = bytearray()
            async for data in response.content.iter_chunked(2**16):
                body += data
                if max(len(body), response.content_length or 0) > PAGE_BYTES:
                    raise Fault(f"{url} is larger than {PAGE_BYTES // 1_000_000} MB.")
            location = response.headers.get("Location")
            return Page(url, response.status, response.content_type, bytes(body), response.charset, location)
    except (aiohttp.ClientError, ValueError) as error:
        raise Fault(f"{url} could not be fetched ({type(error).__name__}).") from None
