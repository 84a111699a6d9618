"""A calendar over CalDAV (RFC 4791). It is heavy: fetch it with `load`."""

import asyncio
from base64 import b64encode
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin, urlsplit
from uuid import uuid4
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zoneinfo import ZoneInfo

from agent.api import Api
from memory.faults import Fault
from tools.packs.calendar import ical
from tools.packs.calendar.events import DAY, Agenda, Event, Repeat, Span

if TYPE_CHECKING:
    from tools.packs.calendar import Server

NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav"}
_XMLNS = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in NAMES.items())
PROPERTIES = f"""<d:propfind {_XMLNS}><d:prop><d:resourcetype/><d:displayname/><d:current-user-principal/>
<c:calendar-home-set/><c:supported-calendar-component-set/><d:current-user-privilege-set/></d:prop></d:propfind>"""
QUERY = f"""<c:calendar-query {_XMLNS}><d:prop><d:getetag/><c:calendar-data/></d:prop><c:filter>
<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT">
<c:time-range start="{{:%Y%m%dT%H%M%SZ}}" end="{{:%Y%m%dT%H%M%SZ}}"/>
</c:comp-filter></c:comp-filter></c:filter></c:calendar-query>"""
REDIRECTS = 5


@dataclass(frozen=True, slots=True)
class Resource:
    url: str
    etag: str
    text: str


class CalDav:
    def __init__(self, server: "Server", owner: Callable[[], Collection[str]]) -> None:
        """`owner` gives the addresses under which the owner is invited."""
        self._server, self._owner = server, owner
        login = b64encode(f"{server.username}:{server.password}".encode()).decode()
        headers = {"Authorization": f"Basic {login}"}
        self._api = Api("The CalDAV server", headers=headers, key="CALDAV_USERNAME and CALDAV_PASSWORD")

    async def agenda(self, span: Span, zone: ZoneInfo) -> Agenda:
        query, owner = QUERY.format(span.start - DAY, span.end + DAY), self._owner()
        resources = [
            Resource(url, _text(found, "d:getetag"), _text(found, "c:calendar-data"))
            for calendar in await self._calendars()
            for url, found in await self._ask("REPORT", calendar, query, depth=1)
            if url.rstrip("/") != calendar.rstrip("/")
        ]
        read = await asyncio.to_thread(lambda: [ical.read(each.text, span, zone, owner) for each in resources])
        events = [
            replace(event, handle=(resource, event.handle))
            for resource, found in zip(resources, read, strict=True)
            for event in found or ()
        ]
        return Agenda(events, read.count(None))

    async def add(self, event: Event, repeat: Repeat, zone: ZoneInfo) -> None:
        if not (
            calendar := next((url for url, found in (await self._calendars()).items() if _takes_events(found)), "")
        ):
            raise Fault("Each calendar is read-only; check CALDAV_URL and CALDAV_CALENDARS.")
        uid = str(uuid4())
        content = await asyncio.to_thread(ical.new, uid, event, repeat, zone)
        await self._write(f"{calendar.rstrip('/')}/{uid}.ics", {"If-None-Match": "*"}, content)

    async def move(self, event: Event, span: Span, zone: ZoneInfo) -> None:
        resource, occurrence = event.handle
        content = await asyncio.to_thread(ical.moved, resource.text, occurrence, span, zone)
        await self._write(resource.url, {"If-Match": resource.etag}, content)

    async def delete(self, event: Event) -> None:
        resource, occurrence = event.handle
        content = await asyncio.to_thread(ical.without, resource.text, occurrence)
        await self._write(resource.url, {"If-Match": resource.etag}, content)

    async def close(self) -> None:
        await self._api.close()

    async def _write(self, url: str, condition: dict[str, str], content: bytes | None) -> None:
        method, headers = "PUT" if content else "DELETE", {"Content-Type": "text/calendar; charset=utf-8", **condition}
        response = await self._api.request(method, url, allow=(412,), headers=headers, content=content)
        if response.status_code == 412:
            raise Fault("The event was changed elsewhere just now, so it was left alone; look at it again.")
        if not response.is_success:
            raise Fault(f"The CalDAV server answered {response.status_code}, and changed nothing; check CALDAV_URL.")

    async def _calendars(self) -> dict[str, Element]:
        """The properties of each, by its address."""
        url, found = (await self._ask("PROPFIND", self._server.url, PROPERTIES))[0]
        if _holds_events(found):
            return {url: found}
        if principal := _text(found, "d:current-user-principal/d:href"):
            url, found = (await self._ask("PROPFIND", self._join(url, principal), PROPERTIES))[0]
        home = self._join(url, _text(found, "c:calendar-home-set/d:href"))
        listed = dict(await self._ask("PROPFIND", home, PROPERTIES, depth=1))
        calendars = sorted(
            (_text(found, "d:displayname") or unquote(url.rstrip("/").rpartition("/")[2]), url)
            for url, found in listed.items()
            if _holds_events(found)
        )
        if not calendars:
            raise Fault("The CalDAV account has no calendar; make one, or check CALDAV_URL.")
        chosen = []
        for wanted in self._server.calendars:
            if not (urls := [url for name, url in calendars if name.casefold() == wanted.casefold()]):
                names = ", ".join(name for name, _ in calendars)
                raise Fault(f"CALDAV_CALENDARS names {wanted!r}, but the calendars are: {names}.")
            chosen += urls
        return {url: listed[url] for url in chosen or [url for _, url in calendars]}

    async def _ask(self, method: str, url: str, body: str, depth: int = 0) -> list[tuple[str, Element]]:
        headers = {"Depth": str(depth), "Content-Type": "application/xml; charset=utf-8"}
        for _ in range(REDIRECTS):
            response = await self._api.request(method, url, headers=headers, content=body)
            if not response.has_redirect_location:
                break
            url = self._join(url, response.headers["location"])
        try:
            tree = await asyncio.to_thread(ElementTree.fromstring, response.content)
        except ElementTree.ParseError:
            tree = Element("")
        answers = tree.findall("d:response", NAMES)
        if tree.tag != "{DAV:}multistatus" or not (answers or depth):
            raise Fault("CALDAV_URL does not answer as a CalDAV server; check it.")
        return [(self._join(url, _text(found, "d:href")), found) for found in answers]

    def _join(self, base: str, link: str) -> str:
        """The password goes with each request, so it stays with the host that was set. iCloud has many."""
        url, own = urljoin(base, link), urlsplit(self._server.url)
        target, labels = urlsplit(url), (own.hostname or "").split(".")
        icloud = labels[-2:] == ["icloud", "com"] and (target.hostname or "").endswith(".icloud.com")
        if target.scheme not in (own.scheme, "https") or not (target.hostname == own.hostname or icloud):
            raise Fault(f"The CalDAV server points to {target.scheme}://{target.netloc}; set CALDAV_URL to that.")
        return url


def _text(found: Element, path: str) -> str:
    return found.findtext(f".//{path}", "", NAMES).strip()


def _holds_events(found: Element) -> bool:
    kinds = [each.get("name") for each in found.iterfind(".//c:supported-calendar-component-set/c:comp", NAMES)]
    return found.find(".//d:resourcetype/c:calendar", NAMES) is not None and (not kinds or "VEVENT" in kinds)


def _takes_events(found: Element) -> bool:
    """Birthdays, holidays and shared calendars often do not. A server need not say."""
    granted = {each.tag for each in found.iterfind(".//d:current-user-privilege-set/d:privilege/*", NAMES)}
    return not granted or any(f"{{DAV:}}{name}" in granted for name in ("all", "write", "write-content", "bind"))
