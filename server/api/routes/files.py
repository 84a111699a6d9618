from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import Base64Bytes, BaseModel, Field
from sqlalchemy import select

from channels.attachments import read_attachment
from memory.events import File
from memory.tables.log import files
from server.api.routes.messages import Answer, Key, Message
from server.api.shared import RowId, assistant_of

router = APIRouter(tags=["Conversation"])
MOST_FILES = 10


class Upload(BaseModel):
    name: str = Field(max_length=255)
    media_type: str = Field("", max_length=255)
    content: Base64Bytes


class MessageWithFiles(Message):
    async_mode: Literal[True] = True
    files: list[Upload] = Field(max_length=MOST_FILES, description="At most 20 MB together, in base64.")


@router.post("/message/files")
async def send_files(request: Request, message: MessageWithFiles, idempotency_key: Key = "") -> Answer:
    """As `/message` in `async_mode`, with attachments. If a file is unreadable, nothing is sent."""
    assistant = assistant_of(request)
    attachments = [await read_attachment(assistant, File(f.name, f.media_type, f.content)) for f in message.files]
    await assistant.inbox.receive(message.incoming(idempotency_key, attachments))
    return Answer(response="", thread_id=message.thread_id, queued=True)


@router.get("/files/{number}", response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}})
async def download(request: Request, number: RowId) -> Response:
    """A file that came with a message or a reply; `GET /threads/{id}?details=true` gives the ids."""
    query = select(files.c.name, files.c.content).where(files.c.id == number)
    for name, content in await assistant_of(request).database.rows(query):
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(content, headers=headers, media_type="application/octet-stream")
    raise HTTPException(404, f"There is no file {number}; it may have been forgotten.")
