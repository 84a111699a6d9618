from collections.abc import AsyncIterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from sqlalchemy import select

from agent.bus import EVERYTHING
from agent.forgetting import Forgetting
from agent.tables.threads import threads
from memory.events import Kind
from memory.tables.log import events
from server.api.shared import ThreadId, assistant_of, event_stream, frame, update_frame

router = APIRouter(tags=["Conversation"])
ROLES: dict[str, Literal["user", "assistant"]] = {
    Kind.MESSAGE: "user",
    Kind.COMMAND: "user",
    Kind.REPLY: "assistant",
    Kind.RECEIPT: "assistant",
}
Limit = Annotated[int, Query(ge=1, le=100_000)]


class Line(BaseModel):
    id: int
    role: Literal["user", "assistant"]
    content: str
    time: datetime


class Transcript(BaseModel):
    thread_id: str
    messages: list[Line]
    verbose: str


@router.get("/threads")
async def list_threads(request: Request, limit: Limit = 100) -> list[dict[str, Any]]:
    """The threads, the most recently active first."""
    newest = select(events.c.time).where(events.c.thread == threads.c.id).order_by(events.c.id.desc()).limit(1)
    active = newest.scalar_subquery().label("active")
    query = select(threads.c.id, threads.c.channel, active).where(active.is_not(None)).order_by(active.desc())
    rows = await assistant_of(request).database.rows(query.limit(limit))
    return [{"thread_id": id, "channel": channel, "time": datetime.fromtimestamp(at, UTC)} for id, channel, at in rows]


@router.get("/threads/{thread_id:path}")
async def read_thread(
    request: Request, thread_id: ThreadId, limit: Limit = 10_000, before: Annotated[int, Query(ge=0, le=2**62)] = 2**62
) -> Transcript:
    """The newest `limit` messages with an id below `before`, oldest first."""
    assistant = assistant_of(request)
    query = select(events).where(events.c.thread == thread_id, events.c.kind.in_(ROLES), events.c.id < before)
    found = await assistant.log.select(query.order_by(events.c.id.desc()).limit(limit))
    lines = [
        Line(id=event.id, role=ROLES[event.kind], content=event.text, time=datetime.fromtimestamp(event.time, UTC))
        for event in reversed(found)
        if "for" not in event.data
    ]
    thread = await assistant.threads.get(thread_id)
    verbose = (thread.options if thread else {}).get("verbose", assistant.settings.agent.verbose)
    return Transcript(thread_id=thread_id, messages=lines, verbose=verbose)


@router.delete("/threads/{thread_id:path}")
async def delete_thread(request: Request, thread_id: ThreadId) -> Transcript:
    """Stops the thread's turn and erases its events, from memory too. `/new` starts afresh and keeps them."""
    assistant = assistant_of(request)
    await assistant.stop_turn(thread_id)
    await Forgetting(assistant).forget("thread", thread_id)
    await assistant.threads.change(thread_id, options={})
    return await read_thread(request, thread_id)


@router.get("/events", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
async def follow(request: Request) -> Response:
    """Streams the updates of every thread as they happen, reminders and results of jobs among them."""

    async def frames() -> AsyncIterator[bytes]:
        with assistant_of(request).subscribe(EVERYTHING) as updates:
            yield frame("open", {})
            async for update in updates:
                if update.kind != "wake":
                    yield update_frame(update)

    return event_stream(frames())
