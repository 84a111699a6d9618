"""A mailbox at AgentMail, through its SDK."""

import asyncio
import base64
import logging
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import httpx
from agentmail import AgentMailEnvironment, AsyncAgentMail, Message, MessageItem, SendAttachment
from agentmail.core import ApiError, RequestOptions
from agentmail.inboxes import CreateInboxRequest

from agent.api import Api, ApiFault
from agent.assistant import Assistant
from agent.channel import Rejected, RetryLater
from agent.mail import MAIL_BYTES, Draft, Mail, Unreadable, addresses, digest, one_line, sole_address
from agent.mail.markup import body_of, to_html
from channels.email.settings import AgentMailSettings
from memory.events import File
from memory.faults import Fault

logger = logging.getLogger(__name__)
ONCE: RequestOptions = {"max_retries": 0}  # the courier and the supervisor do the retrying
DELAY = 7 * 24 * 3600  # a mail's timestamp may be this much older than its arrival


class Refused(Fault):
    """`status` is 0 if there was no answer."""

    def __init__(self, reason: str, status: int = 0, wait: str = "") -> None:
        super().__init__(reason)
        self.status, self.seconds = status, int(wait) if wait.isdecimal() else None


@contextmanager
def _worded(mail_id: str = "") -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        status, body = error.status_code or 0, error.body
        if mail_id and status == 404:
            raise Unreadable(f"There is no mail {one_line(mail_id, 80)} in the inbox.") from None
        said = body.get("message") if isinstance(body, dict) else getattr(body, "message", "")
        reason = f"AgentMail answered {status}" + (f" ({one_line(str(said))})" if said else "")
        fix = "; check AGENTMAIL_API_KEY" if status == 401 else ""
        raise Refused(f"{reason}{fix}.", status, (error.headers or {}).get("retry-after", "")) from None
    except httpx.HTTPError as error:
        raise Refused(f"AgentMail could not be reached ({type(error).__name__}).") from None


class AgentMailbox:
    """Build it off the event loop: the SDK imports most of itself on first use."""

    def __init__(self, assistant: Assistant, settings: AgentMailSettings) -> None:
        self._assistant, self._settings = assistant, settings
        self._http = httpx.AsyncClient(timeout=60)
        environment = AgentMailEnvironment(http=settings.base_url.rstrip("/").removesuffix("/v0"), websockets="")
        self._inboxes = AsyncAgentMail(
            api_key=settings.api_key, environment=environment, httpx_client=self._http
        ).inboxes
        self._messages = self._inboxes.messages
        self._downloads = Api("AgentMail's file store")  # its links are signed, and must not be sent the key
        self._address = settings.inbox_id.lower()
        self._creating = asyncio.Lock()
        self._unmarked: set[str] = set()  # mails that are stored, and still bear their label

    async def address(self) -> str:
        async with self._creating:
            self._address = self._address or await self._create()
        return self._address

    async def _create(self) -> str:
        """The same client id gives the same inbox, so this is safe at every start and with a new key."""
        state = self._assistant.state
        if not (client_id := await state.get("email:client")):
            await state.set("email:client", client_id := f"famulus-{uuid.uuid4().hex}")
        request = CreateInboxRequest(client_id=client_id, display_name=self._assistant.settings.agent.name)
        with _worded():
            return str((await self._inboxes.create(request=request, request_options=ONCE)).inbox_id).lower()

    async def place(self) -> dict[str, float]:
        """By the service's clock."""
        return {"time": max([mail.time for mail in await self.search(limit=20)], default=0)}

    async def arrivals(self, place: Any) -> AsyncIterator[tuple[str, Any]]:
        """The place never moves: it marks the first set-up, and since then the label `unread` is the queue."""
        after = datetime.fromtimestamp(max(place["time"] - DELAY, 0), UTC)
        waiting = [item async for item in self._list(labels=["received", "unread"], after=after, limit=100)]
        for item in sorted(waiting, key=lambda item: item.created_at):
            if item.created_at.timestamp() > place["time"]:
                if item.message_id not in self._unmarked:
                    yield item.message_id, place
                await self._mark_read(item.message_id)

    async def _mark_read(self, mail_id: str) -> None:
        """A refusal must not hold up the mails behind this one."""
        try:
            with _worded():
                inbox, name = await self._inbox(), _in_path(mail_id)
                await self._messages.update(inbox, name, remove_labels=["unread"], request_options=ONCE)
            self._unmarked.discard(mail_id)
        except Refused as refused:
            if mail_id not in self._unmarked:
                logger.warning("A mail could not be marked as read (status %s).", refused.status)
            self._unmarked.add(mail_id)

    async def search(self, words: str = "", *, sender: str = "", unread: bool = False, limit: int = 20) -> list[Mail]:
        labels, found = ["received", "unread"] if unread else ["received"], []
        filters = {"subject": words.split() or None, "from_": [sender] if sender else None}
        async for item in self._list(labels=labels, limit=limit, **filters):
            found.append(_mail(item))
            if len(found) == limit:
                break
        return found

    async def _list(self, **filters: Any) -> AsyncIterator[MessageItem]:
        inbox, token = await self._inbox(), None
        while True:
            with _worded():
                page = await self._messages.list(
                    inbox, page_token=token, include_unauthenticated=True, request_options=ONCE, **filters
                )
            for item in page.messages:
                yield item
            if not (token := page.next_page_token):
                return

    async def read(self, mail_id: str) -> Mail:
        inbox, name = await self._inbox(), _in_path(mail_id)
        with _worded(mail_id):
            message = await self._messages.get(inbox, name, request_options=ONCE)
        files, left_out, room = [], [], MAIL_BYTES
        for part in (message.attachments or [])[:50]:
            label = one_line(part.filename or "attachment")
            if (part.content_type or "").partition(";")[0].endswith("-signature"):  # of S/MIME or PGP
                continue
            if part.size > room:
                left_out.append(f"{label} was not read, because the mail is over {MAIL_BYTES // 1_000_000} MB.")
                continue
            room -= part.size
            try:
                with _worded():
                    link = await self._messages.get_attachment(inbox, name, _in_path(part.attachment_id))
                download = await self._downloads.request("GET", link.download_url, follow_redirects=True)
                files.append(File(label, part.content_type or "application/octet-stream", download.content))
            except (Refused, ApiFault) as fault:
                if fault.status not in (403, 404, 410):
                    raise
                left_out.append(f"{label} could not be downloaded from AgentMail; send it again.")
        # Not `extracted_text`, which drops what a forward is about.
        text = await asyncio.to_thread(body_of, message.text or "", message.html or "")
        return replace(_mail(message), text=text, files=files, left_out=left_out, evidence=message)

    async def doubt(self, mail: Mail) -> str:
        """By the service's own verdict. An Authentication-Results header is the sender's to write, so it is ignored."""
        message: Message = mail.evidence
        verdict, domain = getattr(message, "authentication_results", None), mail.sender.partition("@")[2]
        if labels := {"unauthenticated", "spam", "blocked"}.intersection(message.labels):
            return f"AgentMail marked it as {min(labels)}"
        if not isinstance(verdict, dict) or verdict.get("dmarc") in (None, "none"):
            return f"AgentMail gave no DMARC result for it ({domain} may have no DMARC record)"
        if verdict["dmarc"] != "pass":
            return "it failed DMARC"
        return "" if str(verdict.get("dmarc_domain")).lower() == domain else f"its DMARC pass was not for {domain}"

    async def send(self, draft: Draft, key: str) -> str:
        fields = await asyncio.to_thread(_fields, draft)
        inbox, name = await self._inbox(), _in_path(draft.answers)
        try:
            if draft.answers:
                with suppress(Unreadable), _worded(draft.answers):
                    return str((await self._messages.reply(inbox, name, idempotency_key=key, **fields)).thread_id)
                key = digest(key)  # the mail that it answers has been deleted, so this is another request
            with _worded():
                sent = await self._messages.send(inbox, subject=draft.subject, idempotency_key=key, **fields)
            return str(sent.thread_id)
        except Refused as refused:
            if refused.status == 429:
                raise RetryLater(str(refused), refused.seconds) from None
            if 400 <= refused.status < 500 and refused.status not in (408, 409):
                raise Rejected(str(refused)) from None
            raise

    async def check(self) -> str:
        await self.search(limit=1)
        return f"{self._address} at AgentMail"

    async def close(self) -> None:
        await self._http.aclose()
        await self._downloads.close()

    async def _inbox(self) -> str:
        return _in_path(await self.address())


def _in_path(name: str) -> str:
    """The sender picks a mail's id, and the SDK puts it into the URL as it is."""
    return quote(name, safe="") if name.strip(".") else "-"


def _mail(item: Message | MessageItem) -> Mail:
    return Mail(
        id=item.message_id,
        thread=item.thread_id,
        sender=sole_address(item.from_ or ""),
        recipients=addresses(*item.to or (), *item.cc or ()),
        subject=one_line(item.subject or ""),
        time=item.created_at.timestamp(),
        unread="unread" in item.labels,
        message_id=item.message_id,
        references=item.references or ([item.in_reply_to] if item.in_reply_to else []),
        headers={name.lower(): value for name, value in (item.headers or {}).items()},
    )


def _fields(draft: Draft) -> dict[str, Any]:
    attachments = [
        SendAttachment(
            filename=file.name, content_type=file.media_type, content=base64.b64encode(file.content).decode()
        )
        for file in draft.files
    ]
    body = {"text": draft.text, "html": to_html(draft.text), **({"attachments": attachments} if attachments else {})}
    return {"to": [draft.to], "headers": draft.headers, "request_options": ONCE, **body}
