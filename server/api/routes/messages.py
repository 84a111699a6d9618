from collections.abc import AsyncIterator, Sequence
from typing import Annotated

from fastapi import APIRouter, Header, HTTPException, Request, Response
from pydantic import BaseModel, Field, field_validator

from agent.bus import Update
from agent.channel import Attachment, Incoming
from agent.threads import RESERVED, Thread
from memory.faults import Fault
from server.api.shared import (
    STREAMS,
    ThreadId,
    assistant_of,
    event_stream,
    frame,
    update_frame,
    wants_stream,
)

router = APIRouter(tags=["Conversation"])
Key = Annotated[str, Header(max_length=256)]


class Message(BaseModel):
    content: str = Field(description="At most 1 MB. Slash commands work too.")
    thread_id: ThreadId = "main"
    async_mode: bool = Field(False, description="Return once the message is stored; the reply joins the thread.")
    source: str = Field("http", pattern=r"^\w+$", max_length=20, description="How memory names where this was said.")

    @field_validator("content")
    @classmethod
    def _says_something(cls, content: str) -> str:
        if not content.replace("\0", "").strip():
            raise ValueError("it should not be empty")
        return content

    @field_validator("thread_id")
    @classmethod
    def _is_local(cls, thread_id: str) -> str:
        if thread_id.startswith(RESERVED):
            raise ValueError(f"ids that start with {RESERVED} belong to channels and jobs")
        return thread_id

    def incoming(self, key: str, attachments: Sequence[Attachment] = ()) -> Incoming:
        stored = f"http:{key}" if key else None
        return Incoming(Thread(self.thread_id), self.content, stored, source=self.source, attachments=attachments)


class Answer(BaseModel):
    response: str
    thread_id: str
    queued: bool


@router.post("/message", response_model=Answer, responses=STREAMS)
async def send_message(request: Request, message: Message, idempotency_key: Key = "") -> Answer | Response:
    """Says something as the owner. With `Accept: text/event-stream`, the turn is streamed."""
    inbox, thread_id = assistant_of(request).inbox, message.thread_id
    incoming = message.incoming(idempotency_key)
    if message.async_mode:
        await inbox.receive(incoming)
        return Answer(response="", thread_id=thread_id, queued=True)
    if wants_stream(request):
        updates = inbox.converse(incoming)
        return event_stream(_frames(await anext(updates), updates))  # a refusal comes before the stream begins
    reply = await inbox.ask(incoming)
    if reply.data.get("failed"):
        raise HTTPException(502, reply.text)
    return Answer(response=reply.text, thread_id=thread_id, queued=False)


async def _frames(accepted: Update, updates: AsyncIterator[Update]) -> AsyncIterator[bytes]:
    yield update_frame(accepted)
    try:
        async for update in updates:
            yield update_frame(update)
    except Fault as fault:
        yield frame("error", {"detail": str(fault)})
