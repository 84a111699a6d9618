"""Reading the owner's mail. The arguments go to the owner's own provider, so none of this is outward."""

import re
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Annotated

from pydantic import Field

from agent.assistant import Assistant
from agent.mail import Mail
from agent.mail.automatic import is_automatic
from agent.tool import Tool
from tools import Result, Risk, tool
from tools.packs.mailbox.backend import Backend

SCANNED, SHOWN = 100, 10
Words = Annotated[str, Field(max_length=200)]


def is_urgent(mail: Mail, senders: Sequence[str], words: Sequence[str]) -> bool:
    if {mail.sender, mail.sender.partition("@")[2]} & {sender.lower().lstrip("@") for sender in senders}:
        return True
    importance, priority = mail.headers.get("importance", ""), mail.headers.get("x-priority", "")
    flagged = importance.lower() == "high" or priority.startswith(("1", "2"))
    worded = any(re.search(rf"(?<!\w){re.escape(word)}(?!\w)", mail.subject, re.IGNORECASE) for word in words)
    return (flagged or worded) and not _is_bulk(mail)


def _is_bulk(mail: Mail) -> bool:
    """Narrower than `is_automatic`, since a robot's "payment overdue" may well be urgent."""
    listed = "list-unsubscribe" in mail.headers or "list-id" in mail.headers
    return listed or mail.headers.get("precedence", "").lower() in ("bulk", "list", "junk")


def tools(
    assistant: Assistant, backend: Callable[[], Awaitable[Backend]], urgent: Callable[[Mail], bool]
) -> list[Tool]:
    def line(mail: Mail) -> str:
        arrived = datetime.fromtimestamp(mail.time, assistant.settings.owner.timezone)
        return f"{mail.sender or 'no clear sender'}: {mail.subject or '(no subject)'} ({arrived:%a %-d %b %H:%M})"

    @tool(risk=Risk.READ, outward=False)
    async def search_mailbox(
        words: Words = "", sender: Words = "", unread: bool = False, limit: Annotated[int, Field(ge=1, le=100)] = 20
    ) -> Result:
        """List the mail in the owner's own inbox, newest first."""
        lines = []
        for mail in await (await backend()).search(words, sender=sender, unread=unread, limit=limit):
            marks = {"unread": mail.unread, "urgent": urgent(mail), "automatic": is_automatic(mail)}
            lines.append(f"- [{', '.join([f'id {mail.id}', *filter(marks.get, marks)])}] {line(mail)}")
        return Result("\n".join(lines) or "No mail matches.", untrusted=bool(lines))

    @tool(risk=Risk.READ, outward=False)
    async def read_mailbox(id: Words) -> str:
        """Read one of the owner's mails. It stays unread."""
        mail = await (await backend()).read(id)
        extras = [*(f"Attached: {file.name}" for file in mail.files), *mail.left_out]
        return "\n".join([f"From {line(mail)}", f"To: {', '.join(mail.recipients)}", *extras, "", mail.text])

    @tool(risk=Risk.READ, outward=False)
    async def urgent_mail() -> Result:
        """Count the owner's unread mail, and list what looks urgent."""
        unread = await (await backend()).search(unread=True, limit=SCANNED)
        pressing = [mail for mail in unread if urgent(mail)]
        count = f"{len(unread)} unread" if len(unread) < SCANNED else f"Of the newest {SCANNED} unread"
        lines = [f"{count}, {len(pressing) or 'none'} urgent.", *(f"- {line(mail)}" for mail in pressing[:SHOWN])]
        return Result("\n".join(lines), untrusted=bool(pressing))

    return [search_mailbox, read_mailbox, urgent_mail]
