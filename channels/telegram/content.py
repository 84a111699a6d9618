"""What a Telegram message holds: its sender's own words, and apart from them all that they may not have written."""

import asyncio
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from agent.assistant import Assistant
from agent.channel import Attachment, Rejected
from agent.ledger import Account
from agent.threads import Thread
from channels.attachments import read_attachment
from channels.transcription import transcribe
from memory.events import File, Kind
from memory.faults import Fault
from memory.tables.log import events

if TYPE_CHECKING:
    from aiogram.types import Message

    from channels.telegram.bot import Bot

DOWNLOAD_BYTES = 20 * 2**20
RECENT = 200  # events in which a quoted text is looked for
UNREADABLE = "I cannot read that kind of message; send text, a photo, a document or a voice note."


@dataclass(slots=True)
class Content:
    words: str
    attachments: list[Attachment] = field(default_factory=list)
    problem: str = ""  # for the sender


def written(message: "Message") -> str:
    """With the targets of links that hide behind words."""
    marks = message.entities or message.caption_entities or ()
    return "\n".join([message.text or message.caption or "", *(mark.url for mark in marks if mark.url)]).strip()


def replied_to(message: "Message") -> "Message | None":
    """In a topic, every message counts as a reply to the topic's creation."""
    earlier = message.reply_to_message
    return earlier if earlier and not earlier.forum_topic_created else None


def borrowed(message: "Message") -> bool:
    return bool(message.forward_origin or message.via_bot)


class Reader:
    def __init__(self, assistant: Assistant, bot: "Bot", thread: Thread) -> None:
        self._assistant = assistant
        self._bot = bot
        self._thread = thread

    async def read(self, message: "Message", words: str) -> Content:
        content = Content(words or _described(message))
        if message.contact or message.poll or message.venue:
            shared: Any = message.contact or message.poll or message.venue
            content.words = "[Shared the above]"
            content.attachments.append(Attachment("shared item", shared.model_dump_json(exclude_none=True)))
        await self._take_file(message, content, own_voice=not borrowed(message))
        if borrowed(message) and (content.words or content.attachments):
            if content.words:
                content.attachments.append(Attachment("forward", f"From {_author(message)}:\n{content.words}"))
            content.words = "[Forwarded the above]"
        if not content.words and not content.attachments:
            content.problem = content.problem or UNREADABLE
            return content
        content.words = content.words or "[Sent the above]"
        earlier = replied_to(message)
        if quoted := (message.quote.text if message.quote else written(earlier) if earlier else ""):
            clean = bool(earlier and not borrowed(earlier)) and await self._was_clean(quoted)
            content.attachments.insert(
                0, Attachment("quoted message", f"In reply to:\n{quoted}\n", untrusted=not clean)
            )
        # A file that the assistant never saw, as in a group, is brought by a reply to it, and so is any photo.
        by_bot = earlier and earlier.from_user and earlier.from_user.is_bot
        if earlier and not by_bot and (earlier.photo or not self._thread.private):
            await self._take_file(earlier, content, own_voice=False)
        return content

    async def _take_file(self, message: "Message", content: Content, *, own_voice: bool) -> None:
        if not (found := _file_of(message)):
            if message.video or message.video_note or message.animation:
                content.problem = "I cannot watch videos; send a photo or a voice note."
            return
        (media, name, media_type), account = found, Account.of(self._thread)
        try:
            file = File(name, media_type, await self._download(media))
            if message.voice and own_voice:
                content.words = f"{await transcribe(self._assistant, file, account)}\n{content.words}".strip()
            else:
                content.attachments.append(await read_attachment(self._assistant, file, account))
        except Fault as fault:
            content.problem = str(fault) if name in str(fault) else f"I could not read {name}. {fault}"
            if content.words:
                content.attachments.append(Attachment(name, "This file could not be read; the sender has been told."))

    async def _download(self, media: Any) -> bytes:
        if (media.file_size or 0) > DOWNLOAD_BYTES:
            raise Fault("Telegram lets a bot fetch at most 20 MB; send a smaller file.")
        for wait in (0.5, 3):
            try:
                return await self._bot.download(media.file_id)
            except Rejected:
                raise
            except Fault:
                await asyncio.sleep(wait)
        return await self._bot.download(media.file_id)

    async def _was_clean(self, quoted: str) -> bool:
        """Whether these words stand in a clean event of this thread, so that quoting them need not taint it."""
        said = select(events.c.text).where(events.c.thread == self._thread.id, ~events.c.untrusted)
        said = said.where(events.c.kind.in_((Kind.MESSAGE, Kind.REPLY))).order_by(events.c.id.desc()).limit(RECENT)
        rows, wanted = await self._assistant.database.rows(said), _bare(quoted)
        return bool(wanted) and await asyncio.to_thread(lambda: any(wanted in _bare(text) for (text,) in rows))


def _bare(text: str) -> str:
    """Telegram hands back the rendered text, which has lost its Markdown."""
    return re.sub(r"[\W_]+", "", text)


def _file_of(message: "Message") -> tuple[Any, str, str] | None:
    if message.photo:
        return max(message.photo, key=lambda size: size.width * size.height), "photo.jpg", "image/jpeg"
    if message.voice:
        return message.voice, "voice.ogg", message.voice.mime_type or "audio/ogg"
    if (media := message.audio or message.document) and not message.animation:
        return media, media.file_name or "file", media.mime_type or ""
    return None


def _described(message: "Message") -> str:
    if message.location:
        return f"[My location: {message.location.latitude}, {message.location.longitude}]"
    return (message.sticker.emoji or "[A sticker]") if message.sticker else ""


def _author(message: "Message") -> str:
    origin = message.forward_origin
    holders = (getattr(origin, name, None) for name in ("sender_user", "sender_chat", "chat"))
    author = next(filter(None, holders), message.via_bot)
    return str(author.full_name if author else getattr(origin, "sender_user_name", "someone"))
