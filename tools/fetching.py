"""Fetches from the public web only. Each hop is resolved, checked, and then reached at the address that was checked."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import urljoin, urlsplit

from memory.discovery import load
from memory.faults import Fault

PAGE_BYTES = 10_000_000
SECONDS = 30
REDIRECTS = 5
_NAT64 = ipaddress.ip_network("64:ff9b::/96")


@dataclass(frozen=True, slots=True)
class Page:
    url: str
    status: int
    media_type: str
    body: bytes
    charset: str | None = None
    location: str | None = None


def is_public(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):  # these forms carry an IPv4 address inside
        inner = (
            ip.ipv4_mapped or ip.sixtofour or (ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF) if ip in _NAT64 else None)
        )
        if not inner and ip.is_site_local:
            return False
        ip = inner or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def destination(url: str) -> tuple[str, int]:
    """The host as DNS spells it, and the port."""
    try:
        parts = urlsplit(url)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise Fault(f"{url[:200]} is not a valid URL.") from None
    if parts.scheme not in ("http", "https") or not host or "\\" in parts.netloc:
        raise Fault(f"{url[:200]} is not an http or https URL.")
    return host, port or (443 if parts.scheme == "https" else 80)


async def fetch(url: str, allowed_hosts: Collection[str] = ()) -> Page:
    """`allowed_hosts` are the private `host` or `host:port` names that may be reached. An error status is a Fault."""
    client, allowed = await load("tools.fetching_client"), {host.lower() for host in allowed_hosts}
    try:
        async with asyncio.timeout(SECONDS):
            for _ in range(REDIRECTS + 1):
                page: Page = await client.get(url, await _checked_addresses(url, allowed))
                if page.status >= 400:
                    raise Fault(f"{url} answered {page.status}.")
                if not (page.location and 300 <= page.status < 400):
                    return page
                url = urljoin(url, page.location)
    except TimeoutError:
        raise Fault(f"{url} did not answer within {SECONDS} s.") from None
    raise Fault(f"{url} redirects more than {REDIRECTS} times.")


async def _checked_addresses(url: str, allowed: set[str]) -> list[str]:
    host, port = destination(url)
    try:
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except OSError:
        raise Fault(f"The host {host} was not found.") from None
    addresses = list(dict.fromkeys(str(address[0]) for *_, address in found))
    name = f"[{host}]" if ":" in host else host
    if allowed.isdisjoint((name, f"{name}:{port}")) and not all(map(is_public, addresses)):
        raise Fault(f"{name} is a private address; for the owner's use, add {name}:{port} to FETCH_ALLOWED_HOSTS.")
    return addresses
