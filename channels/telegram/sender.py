"""Puts a message into Telegram's form, and sends it piece by piece."""

import re
import time
from dataclasses import replace
from typing import Any

from agent.channel import Outgoing, Piece, Rejected, RetryLater
from channels.telegram.chats import Chats, parts_of
from channels.telegram.faults import Malformed, Moved
from channels.telegram.wire import Wire
from memory.events import OWNER

UPLOAD_BYTES = 50_000_000
PHOTO_BYTES = 10_000_000
BUTTON_BYTES = 64
BURST = 3  # pieces that may follow each other at once


class Sender:
    def __init__(self, wire: Wire, chats: Chats) -> None:
        self._wire = wire
        self._chats = chats
        self._rested: dict[int, float] = {}  # when each chat will have its whole burst again

    async def split(self, message: Outgoing) -> list[dict[str, Any]]:
        data = message.event.data
        pieces = await self._wire.render("\n\n".join(filter(None, [data.get("subject"), message.event.text])))
        if pieces and (keyboard := _keyboard(data.get("buttons", ()))):
            pieces[-1]["reply_markup"] = {"inline_keyboard": keyboard}
        for index, file in enumerate(message.files):
            if 0 < len(file.content) <= UPLOAD_BYTES:
                pieces.append({"file": index})
            else:
                pieces.append({"text": f"I cannot send {file.name[:200]}: Telegram takes files of 1 byte to 50 MB."})
        pieces = pieces or [{"text": "(nothing to say)"}]
        if asked := data.get("origin", {}).get("message"):
            pieces[0]["reply_parameters"] = {"message_id": asked, "allow_sending_without_reply": True}
        return pieces

    def pause(self, address: str) -> float:
        """Telegram allows about one message a second in a chat, and twenty a minute in a group."""
        chat, now = parts_of(address)[0], time.monotonic()
        interval = 1 if chat > 0 else 3
        self._rested[chat] = max(self._rested.get(chat, 0), now) + interval
        return min(max(self._rested[chat] - now - (BURST - 1) * interval, 0), interval)

    async def send(self, message: Outgoing, piece: Piece) -> None:
        chat, topic = parts_of(message.address)
        if message.event.audience == OWNER and chat != await self._chats.owner():
            raise Rejected("that account is no longer the owner's")
        fields = {**piece, "chat_id": await self._chats.current(chat), "message_thread_id": topic}
        try:
            try:
                await self._send(message, fields)
            except Malformed as fault:
                if not topic or "thread not found" not in str(fault):
                    raise
                await self._send(message, {**fields, "message_thread_id": None})  # the topic has been deleted
        except Moved as moved:
            await self._chats.move(chat, moved.chat)
            raise RetryLater(str(moved), 0) from None

    async def _send(self, message: Outgoing, fields: dict[str, Any]) -> None:
        """Tries the finer form, and then the plain one."""
        fields = dict(fields)
        if "file" in fields:
            file = message.files[fields.pop("file")]
            file = replace(file, name=re.sub(r'[\x00-\x1f"\\/]', "_", file.name) or "file")  # it goes into a header
            fields["request_timeout"] = 300
            is_photo = file.media_type in ("image/jpeg", "image/png") and len(file.content) <= PHOTO_BYTES
            fine = ("send_photo", {**fields, "photo": file}) if is_photo else None
            plain = ("send_document", {**fields, "document": file})
        else:
            fields["link_preview_options"] = {"is_disabled": True}
            fine = ("send_message", fields) if fields.get("entities") else None
            plain = ("send_message", {**fields, "entities": None})
        if fine:
            try:
                await self._wire.call(fine[0], **fine[1])
                return
            except Malformed as fault:
                if "thread not found" in str(fault):
                    raise
        await self._wire.call(plain[0], **plain[1])


def _keyboard(rows: Any) -> list[list[dict[str, str]]]:
    made = (
        [{"text": label, "callback_data": command} for label, command in row if len(command.encode()) <= BUTTON_BYTES]
        for row in rows
    )
    return [row for row in made if row]
