"""Turns a file that came with a message into something that a model can take."""

import mimetypes
from pathlib import PurePath

from agent.assistant import Assistant
from agent.channel import Attachment
from agent.documents import fit_image, read_document
from agent.ledger import Account
from channels.transcription import FORMATS, OWNERS_CHAT, transcribe
from memory.events import File


async def read_attachment(assistant: Assistant, file: File, account: Account = OWNERS_CHAT) -> Attachment:
    """Raises a Fault, worded for the sender, if the file is unreadable or too large."""
    label, environment = " ".join(file.name.split())[:100] or "a file", assistant.settings.child_environment
    kind = _kind(file)
    if kind == "image":
        return Attachment(label, f"A picture, {label}.", await fit_image(file, environment))
    if kind == "audio":
        return Attachment(label, await transcribe(assistant, file, account))
    return Attachment(label, await read_document(file, environment))


def _kind(file: File) -> str:
    media_type, suffix = file.media_type.partition(";")[0].strip().lower(), PurePath(file.name).suffix.lower()
    if media_type in ("", "application/octet-stream"):
        if suffix in FORMATS:
            return "audio"
        media_type = mimetypes.types_map.get(suffix, "image/webp" if suffix == ".webp" else "")
    return "text" if media_type == "image/svg+xml" else media_type.partition("/")[0]
