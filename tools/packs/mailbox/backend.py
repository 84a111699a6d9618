"""What the tools need of the owner's mailbox."""

from typing import Protocol

from agent.mail import Draft, Mail, digest


class Backend(Protocol):
    async def search(self, words: str = "", *, sender: str = "", unread: bool = False, limit: int = 20) -> list[Mail]:
        """Newest first."""

    async def read(self, mail_id: str) -> Mail:
        """It does not mark the mail as read."""

    async def save_draft(self, draft: Draft, key: str) -> str:
        """Returns the folder's name."""

    async def send(self, draft: Draft, key: str) -> str: ...

    async def file_sent(self, draft: Draft, key: str) -> None:
        """Tidies up after `send`."""

    async def check(self) -> str: ...

    async def close(self) -> None: ...


def draft_key(draft: Draft) -> str:
    """The same words make the same draft, so that sending them can find it."""
    return digest(draft.to, draft.subject, draft.text, draft.answers)
