"""The owner's own mail and calendar: real Radicale on loopback, beside the mail host. Import the fixtures by name."""

import asyncio
import threading
import uuid
from wsgiref.simple_server import WSGIRequestHandler, make_server

import httpx
import pytest
import radicale
import radicale.config

CALENDAR_PASSWORD = "calendar-password-0123"


class Quiet(WSGIRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
async def caldav(tmp_path_factory):
    folder = tmp_path_factory.mktemp("radicale")
    (folder / "users").write_text(f"owner:{CALENDAR_PASSWORD}\n")
    configuration = radicale.config.load()
    auth = {
        "type": "htpasswd",
        "htpasswd_filename": str(folder / "users"),
        "htpasswd_encryption": "plain",
        "delay": "0",
    }
    storage = {"filesystem_folder": str(folder / "data")}
    configuration.update({"auth": auth, "storage": storage}, "test")
    with make_server("127.0.0.1", 0, radicale.Application(configuration), handler_class=Quiet) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        async with httpx.AsyncClient(
            base_url=url, auth=("owner", CALENDAR_PASSWORD), trust_env=False, verify=False
        ) as http:
            calendars = Calendars(url, http)
            await calendars.make("work")
            yield calendars
        await asyncio.to_thread(server.shutdown)


class Calendars:
    def __init__(self, url, http):
        self.url, self.http = url, http
        self.variables = {"CALDAV_URL": url, "CALDAV_USERNAME": "owner", "CALDAV_PASSWORD": CALENDAR_PASSWORD}

    async def make(self, name):
        (await self.http.request("MKCALENDAR", f"/owner/{name}/")).raise_for_status()

    async def put(self, *events, calendar="work"):
        """One resource. Each event is its lines, joined by `|`."""
        uid = uuid.uuid4().hex
        (await self.http.put(f"/owner/{calendar}/{uid}.ics", content=ics(*events, uid=uid))).raise_for_status()

    async def text(self, calendar="work"):
        return (await self.http.get(f"/owner/{calendar}/")).raise_for_status().text


def ics(*events, uid="one"):
    parts = "".join(f"BEGIN:VEVENT|UID:{uid}|DTSTAMP:20270101T000000Z|{event}|END:VEVENT|" for event in events)
    return f"BEGIN:VCALENDAR|VERSION:2.0|PRODID:test|{parts}END:VCALENDAR|".replace("|", "\r\n")


def own_mailbox(mailhost):
    """The variables that make the host's mailbox the owner's, and not the assistant's."""
    named = mailhost.variables
    same = {f"MAILBOX_{name}": named[name] for name in ("IMAP_HOST", "IMAP_PORT", "IMAP_SECURITY", "SMTP_PORT")}
    return same | {f"MAILBOX_{name}": named[f"EMAIL_{name}"] for name in ("ADDRESS", "PASSWORD", "CA_FILE")}


def letter(sender, subject, text="Hello", *headers):
    lines = [f"From: {sender}", f"Subject: {subject}", f"Message-ID: <{uuid.uuid4().hex}@sender.example>", *headers]
    return "\r\n".join([*lines, "", text]).encode()


def count(mailhost, folder, *criteria):
    mailhost.imap.select_folder(folder, readonly=True)
    return len(mailhost.imap.search(criteria or "ALL"))
