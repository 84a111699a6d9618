"""A mailbox over IMAP and SMTP. It opens its folder read-only, so the mail there stays as it was."""

import asyncio
import re
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from imapclient import DRAFT, SEEN, IMAPClient  # type: ignore[import-untyped]
from imapclient.exceptions import IMAPClientError, LoginError  # type: ignore[import-untyped]

from agent.mail import MAIL_BYTES, Account, Draft, Mail, Unreadable, mime, one_line, signatures, smtp
from memory.faults import Fault

T = TypeVar("T")
DAY = 24 * 3600
_WORD = re.compile(r"[\w@.+-]+")  # the library leaves brackets and wildcards unquoted
_ENVELOPE = ["BODY.PEEK[HEADER]", "INTERNALDATE", "FLAGS", "RFC822.SIZE"]


class ImapMailbox:
    """A mail's id is the folder's UIDVALIDITY and its UID."""

    def __init__(self, account: Account) -> None:
        self._account = account
        self._client: Any = None
        self._lock = threading.Lock()  # a cancelled call runs on in its thread, so this is no asyncio lock

    async def address(self) -> str:
        return self._account.address.lower()

    async def place(self) -> dict[str, Any]:
        def newest(client: Any, validity: int) -> dict[str, Any]:
            uids = client.search(["ALL"])[-1:]
            times = [found[b"INTERNALDATE"].timestamp() for found in client.fetch(uids, ["INTERNALDATE"]).values()]
            return {"validity": validity, "uid": max(uids, default=0), "time": max(times, default=0)}

        return await self._run(newest)

    async def arrivals(self, place: Any) -> AsyncIterator[tuple[str, Any]]:
        def later(client: Any, validity: int) -> list[dict[str, Any]]:
            renumbered = validity != place["validity"]  # as after a move to another server; then only times tell
            since = datetime.fromtimestamp(max(place["time"] - DAY, 0), UTC).date()
            uids = client.search(["SINCE", since] if renumbered else ["UID", f"{place['uid'] + 1}:*"])
            places, latest = [], place["time"]
            for uid, found in sorted(client.fetch(uids, ["INTERNALDATE"]).items()):
                arrived = found[b"INTERNALDATE"].timestamp()
                if arrived >= place["time"] if renumbered else uid > place["uid"]:
                    latest = max(latest, min(arrived, time.time()))
                    places.append({"validity": validity, "uid": uid, "time": latest})
            return places

        for after in await self._run(later):
            yield f"{after['validity']}-{after['uid']}", after

    async def search(self, words: str = "", *, sender: str = "", unread: bool = False, limit: int = 20) -> list[Mail]:
        def find(client: Any, validity: int) -> list[Mail]:
            terms = [(key, word) for key, text in (("TEXT", words), ("FROM", sender)) for word in _WORD.findall(text)]
            uids = set(client.search(["UNSEEN" if unread else "ALL"]))
            for term in terms:  # one at a time, since not every server takes two literals in a command
                uids &= set(client.search(term, "UTF-8"))
            mails = []
            for uid, found in sorted(client.fetch(sorted(uids, reverse=True)[:limit], _ENVELOPE).items()):
                with suppress(Unreadable):
                    mails.append(_mail(f"{validity}-{uid}", found, found[b"BODY[HEADER]"]))
            return mails[::-1]

        return await self._run(find)

    async def read(self, mail_id: str) -> Mail:
        def fetch(client: Any, validity: int) -> Mail:
            named = re.fullmatch(rf"{validity}-([1-9][0-9]{{0,8}})", mail_id)
            if not named or not (found := client.fetch([uid := int(named[1])], _ENVELOPE).get(uid)):
                raise Unreadable(f"There is no mail {one_line(mail_id, 80)} in the mailbox.")
            if found[b"RFC822.SIZE"] > MAIL_BYTES:
                reason = f"The mail is over {MAIL_BYTES // 1_000_000} MB, so only its headers were read."
                return replace(_mail(mail_id, found, found[b"BODY[HEADER]"]), left_out=[reason], evidence=None)
            return _mail(mail_id, found, client.fetch([uid], ["BODY.PEEK[]"])[uid][b"BODY[]"])

        return await self._run(fetch)

    async def doubt(self, mail: Mail) -> str:
        if mail.evidence is None:
            return f"it is over {MAIL_BYTES // 1_000_000} MB, too large to be read and verified"
        lookup = signatures.resolver(self._account.dns_server)
        return await asyncio.to_thread(signatures.doubt, mail.evidence, mail.sender, lookup)

    async def save_draft(self, draft: Draft, key: str) -> str:
        """Once per key. Returns the folder's name."""

        def append(client: Any, validity: int) -> str:
            raw = mime.compose(draft, self._account.address, key)
            folder: str = client.find_special_folder(rb"\Drafts") or "Drafts"
            if not client.folder_exists(folder):
                client.create_folder(folder)
            client.select_folder(folder, readonly=True)
            if not client.search(["HEADER", "Message-ID", mime.parse(raw, "", 0).message_id]):
                client.append(folder, raw, [DRAFT, SEEN])
            return folder

        return await self._run(append)

    async def send(self, draft: Draft, key: str) -> str:
        await smtp.send(
            self._account, draft.to, await asyncio.to_thread(mime.compose, draft, self._account.address, key)
        )
        return mime.thread_of(draft, key)

    async def check(self) -> str:
        await self._run(lambda client, validity: None)
        async with smtp.session(self._account):
            return f"{self._account.address} over IMAP and SMTP"

    async def close(self) -> None:
        self._hang_up()

    async def _run(self, work: Callable[[Any, int], T]) -> T:
        account = self._account

        def run() -> T:
            with self._lock:
                try:
                    validity = self._open_folder()
                    return work(self._client, validity)
                except (IMAPClientError, OSError) as error:
                    self._hang_up()
                    if isinstance(error, LoginError):
                        raise Fault(f"The IMAP server refused {account.address}; check the password.") from None
                    where = f"{account.imap.host}:{account.imap.port}"
                    raise Fault(f"IMAP at {where} failed ({error}); check host, port and folder.") from None

        return await asyncio.to_thread(run)

    def _open_folder(self) -> int:
        account, server = self._account, self._account.imap
        if self._client:
            with suppress(IMAPClientError, OSError):  # servers drop idle connections
                return int(self._client.select_folder(account.folder, readonly=True)[b"UIDVALIDITY"])
            self._hang_up()
        context, encrypted = smtp.tls_context(account), smtp.starts_encrypted(server)
        self._client = client = IMAPClient(server.host, server.port, ssl=encrypted, ssl_context=context, timeout=60)
        client.normalise_times = False
        if not encrypted:
            client.starttls(context)
        client.login(account.username or account.address, account.password)
        return int(client.select_folder(account.folder, readonly=True)[b"UIDVALIDITY"])

    def _hang_up(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(OSError):
                client.socket().shutdown(socket.SHUT_RDWR)  # this also ends a read that another thread is in
                client.shutdown()


def _mail(mail_id: str, found: dict[bytes, Any], raw: bytes) -> Mail:
    return mime.parse(raw, mail_id, found[b"INTERNALDATE"].timestamp(), unread=SEEN not in found[b"FLAGS"])
