"""Tools over the assistant's inbox. What they return is untrusted."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from typing import Annotated

from pydantic import Field

from agent.assistant import Assistant
from agent.channel import Attachment
from agent.context import Context
from agent.ledger import Account
from agent.mail import Mail, Mailbox
from agent.policy import Risk
from agent.tool import Tool, tool
from channels.attachments import read_attachment
from memory.faults import Fault

FILES = 10  # read of one mail
LONGEST_WAIT, LOOK_EVERY = 600, 3
JUST_NOW = 120  # the awaited mail often arrives before the model asks to wait for it


async def read_files(assistant: Assistant, mail: Mail, account: Account) -> tuple[Sequence[Attachment], list[str]]:
    """What could be read, and a sentence for each file that could not."""
    attachments, faults = [], list(mail.left_out)
    for file in mail.files[:FILES]:
        try:
            attachments.append(await read_attachment(assistant, file, account))
        except Fault as fault:
            faults.append(str(fault))
    if len(mail.files) > FILES:
        faults.append(
            f"Only the first {FILES} of the {len(mail.files)} files were read; send the rest in another mail."
        )
    return attachments, faults


def reading_tools(assistant: Assistant, mailbox: Callable[[], Awaitable[Mailbox]]) -> list[Tool]:
    def heading(mail: Mail) -> str:
        when = datetime.fromtimestamp(mail.time, assistant.settings.owner.timezone)
        return f"id {mail.id} | {when:%Y-%m-%d %H:%M} | from {mail.sender or 'an unknown sender'} | {mail.subject}"

    @tool(risk=Risk.READ, outward=False)
    async def list_mail(words: str = "", sender: str = "", limit: Annotated[int, Field(ge=1, le=100)] = 20) -> str:
        """List the newest mail in your own inbox, optionally only with these words in the subject or from a sender."""
        found = await (await mailbox()).search(words, sender=sender, limit=limit)
        return "\n".join(map(heading, found)) or "No such mail."

    @tool(risk=Risk.READ, outward=False)
    async def read_mail(context: Context, id: str) -> str:
        """Read a mail in your own inbox, with its attachments. Its sender's address may be forged."""
        mail = await (await mailbox()).read(id)
        attachments, faults = await read_files(assistant, mail, Account.of(context.thread, context.profile.budget))
        return "\n\n".join([heading(mail), mail.text, *(f"[{a.label}]\n{a.text}" for a in attachments), *faults])

    @tool(risk=Risk.READ, outward=False, seconds=LONGEST_WAIT + 120)
    async def wait_for_mail(
        context: Context, words: str = "", sender: str = "", seconds: Annotated[int, Field(ge=0, le=LONGEST_WAIT)] = 120
    ) -> str:
        """Wait for a mail, such as a sign-up code, and read it. With a filter, one from the last two minutes counts."""
        box, began = await mailbox(), time.time()
        earlier = await box.search(words, sender=sender, limit=1)
        stale = [mail.id for mail in earlier if not (words or sender) or mail.time < began - JUST_NOW]
        while not (found := await box.search(words, sender=sender, limit=1)) or found[0].id in stale:
            if (left := began + seconds - time.time()) <= 0:
                return f"No such mail came within {seconds} seconds."
            await asyncio.sleep(min(LOOK_EVERY, left))
        return str(await read_mail(context, found[0].id))

    return [list_mail, read_mail, wait_for_mail]
