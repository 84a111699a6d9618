"""The owner's own mail, which is not the assistant's email channel."""

from functools import partial
from typing import Any

from agent.assistant import Assistant
from agent.mail import Account
from agent.pack import Pack
from memory.discovery import load
from memory.section import CommaList, Section
from tools.backends import OnDemand
from tools.composio import Composio, ComposioSettings
from tools.packs.mailbox import reading, writing
from tools.packs.mailbox.backend import Backend

MISSING = "For your mail, set MAILBOX_IMAP_HOST, MAILBOX_ADDRESS and MAILBOX_PASSWORD, or COMPOSIO_API_KEY."


class Settings(Section):
    account: Account
    composio: ComposioSettings
    urgent_senders: CommaList[str]
    urgent_words: CommaList[str]


def build(assistant: Assistant, settings: Settings) -> Pack:
    account = settings.account
    ready = bool(account.address and account.password if account.imap.host else settings.composio.api_key)
    missing = "" if ready else MISSING

    async def connect() -> Any:
        if account.imap.host:
            return (await load("tools.packs.mailbox.imap")).OwnMailbox(account)
        return (await load("tools.packs.mailbox.gmail")).Gmail(Composio(settings.composio))

    backend: OnDemand[Backend] = OnDemand(connect, missing)

    async def check() -> str:
        return await (await backend()).check()

    urgent = partial(reading.is_urgent, senders=settings.urgent_senders, words=settings.urgent_words)
    return Pack(
        "mailbox",
        "owner's mail, drafts" if ready else "",
        tools=[*reading.tools(assistant, backend, urgent), *writing.tools(assistant, backend)],
        missing=missing,
        check=check if ready or account.imap.host else None,
        close=backend.close,
    )
