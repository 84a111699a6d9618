"""The owner's Gmail, through Composio."""

import asyncio
import re
from dataclasses import replace
from datetime import datetime
from typing import Any

from agent.mail import Draft, Mail, addresses, one_line, sole_address
from agent.mail.markup import body_of
from memory.faults import Fault
from tools.composio import Composio

BULK = {"CATEGORY_PROMOTIONS", "CATEGORY_SOCIAL", "CATEGORY_FORUMS"}


class Gmail:
    def __init__(self, composio: Composio) -> None:
        self._composio = composio

    async def search(self, words: str = "", *, sender: str = "", unread: bool = False, limit: int = 20) -> list[Mail]:
        terms = ["in:inbox", *(["is:unread"] if unread else [])]
        for field, text in (("", words), ("from:", sender)):
            terms += [f'{field}"{word}"' for word in re.findall(r"[\w@.+-]+", text)]
        arguments = {"query": " ".join(terms), "max_results": limit, "include_payload": False}
        found = await self._composio.execute("GMAIL_FETCH_EMAILS", arguments)
        if not isinstance(found, dict) or not ("messages" in found or _is_empty(found)):
            raise Fault("Composio's list of mail is not in the form that Famulus knows.")
        return sorted(map(_mail, found.get("messages") or ()), key=lambda mail: -mail.time)

    async def read(self, mail_id: str) -> Mail:
        arguments = {"message_id": mail_id, "format": "full"}
        mail = _mail(await self._composio.execute("GMAIL_FETCH_MESSAGE_BY_MESSAGE_ID", arguments))
        is_html = mail.text.lstrip().startswith("<") and re.search(r"</\w+>", mail.text)  # Composio does not say
        text, html = ("", mail.text) if is_html else (mail.text, "")
        return replace(mail, text=await asyncio.to_thread(body_of, text, html))

    async def save_draft(self, draft: Draft, key: str) -> str:
        # Given a subject, Composio starts a new thread.
        place = {"thread_id": draft.thread} if draft.thread else {"subject": draft.subject}
        await self._composio.execute("GMAIL_CREATE_EMAIL_DRAFT", {**_addressed(draft), "body": draft.text, **place})
        return "Drafts"

    async def send(self, draft: Draft, key: str) -> str:
        if draft.thread:
            slug, rest = "GMAIL_REPLY_TO_THREAD", {"thread_id": draft.thread, "message_body": draft.text}
        else:
            slug, rest = "GMAIL_SEND_EMAIL", {"subject": draft.subject, "body": draft.text}
        await self._composio.execute(slug, _addressed(draft) | rest)
        return draft.thread

    async def file_sent(self, draft: Draft, key: str) -> None:
        """Gmail files it. The draft stays, since the owner may have edited it."""

    async def check(self) -> str:
        if not await self._composio.accounts("gmail"):
            return "Gmail is not connected at Composio; ask me to connect it"
        await self.search(limit=1)
        return "Gmail through Composio"

    async def close(self) -> None:
        await self._composio.close()


def _is_empty(found: dict[str, Any]) -> bool:
    """When nothing matches, `messages` may be left out. A list under another name is no empty inbox."""
    return not any(isinstance(value, list | dict) for value in found.values())


def _addressed(draft: Draft) -> dict[str, Any]:
    return {"recipient_email": draft.to, "is_html": False}


def _mail(found: Any) -> Mail:
    try:
        labels = set(found.get("labelIds") or ())
        headers = {"importance": "high"} if "IMPORTANT" in labels else {}
        return Mail(
            id=found["messageId"],
            thread=found["threadId"],
            sender=sole_address(found.get("sender") or ""),
            recipients=addresses(found.get("to") or ""),
            subject=one_line(found.get("subject") or (found.get("preview") or {}).get("subject") or ""),
            time=datetime.fromisoformat(found["messageTimestamp"]).timestamp(),
            unread="UNREAD" in labels,
            headers=headers | ({"precedence": "bulk"} if labels & BULK else {}),
            text=str(found.get("messageText") or ""),
            left_out=[f"Attached: {one_line(each['filename'])}" for each in found.get("attachmentList") or ()],
        )
    except (AttributeError, KeyError, TypeError, ValueError):
        raise Fault("Composio sent a mail that is not in the form that Famulus knows.") from None
