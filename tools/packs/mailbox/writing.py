"""Mail in the owner's name. What is sent is the text that the owner approved, never a stored draft."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agent.api import ApiFault
from agent.assistant import Assistant
from agent.mail import Draft, one_line, sole_address
from agent.policy import Stakes, Who
from agent.tool import Arguments, Tool
from tools import Context, Fault, Result, Risk, tool
from tools.packs.mailbox.backend import Backend, draft_key

Line = Annotated[str, Field(max_length=300)]
Text = Annotated[str, Field(min_length=1, max_length=20_000)]


def tools(assistant: Assistant, backend: Callable[[], Awaitable[Backend]]) -> list[Tool]:
    async def compose(to: str, subject: str, text: str, reply_to: str) -> Draft:
        fields = (await (await backend()).read(reply_to)).answering() if reply_to else {}
        fields["subject"] = one_line(subject)
        return Draft(_recipient(to), text, name=assistant.settings.owner.name, automatic=False, **fields)

    @tool(risk=Risk.WRITE_LOW, trusted=True, reach=Who.OWNER)
    async def draft_mail(to: Line, subject: Line, text: Text, reply_to: Line = "") -> Result:
        """Save a draft in the owner's mailbox, unsent. `reply_to` is the id of the mail that it answers."""
        draft = await compose(to, subject, text, reply_to)
        folder = await (await backend()).save_draft(draft, draft_key(draft))
        return Result(told := f"A draft to {draft.to} is in {folder}. It has not been sent.", receipt=told)

    async def always_ask(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        await backend()
        _recipient(arguments["to"])
        return replace(stakes, question="it goes out in your name")

    @tool(trusted=True, outward=True, reach=Who.OWNER, assess=always_ask)
    async def send_mail(context: Context, to: Line, subject: Line, text: Text, reply_to: Line = "") -> Result:
        """Send a mail from the owner's address, once they approve it. To send a draft, repeat its arguments."""
        mailbox, draft = await backend(), await compose(to, subject, text, reply_to)
        key = f"{context.key}:{draft_key(draft)}"
        try:
            await mailbox.send(draft, key)
        except Exception as error:
            if error.refused if isinstance(error, ApiFault) else isinstance(error, Fault):
                raise
            doubt = f"Outcome unknown: the mail to {draft.to} may or may not have gone. Check before you repeat it."
            return Result(doubt, failed=True, receipt=doubt)
        told = f"Sent to {draft.to}."
        try:
            await mailbox.file_sent(draft, key)
        except Fault:
            told += " Your Sent and Drafts folders could not be brought up to date."
        return Result(told, receipt=told)

    return [draft_mail, send_mail]


def _recipient(to: str) -> str:
    """A bare address, so that no display name can mislead the owner who approves it."""
    if not to.strip() or sole_address(to) != to.strip().lower():
        raise Fault("`to` should be one bare address, such as name@example.com.")
    return to.strip().lower()
