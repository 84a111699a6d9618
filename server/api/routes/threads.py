import time
from collections.abc import AsyncIterator
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field
from sqlalchemy import exists, func, select

from agent.bus import EVERYTHING
from agent.forgetting import Forgetting
from agent.tables.threads import pending, threads
from agent.threads import BACKGROUND
from memory.events import Kind
from memory.tables.log import events
from server.api.guard import is_owner
from server.api.sessions import ENDED
from server.api.shared import (
    LARGEST_ID,
    STREAMS,
    Limit,
    ThreadId,
    assistant_of,
    event_stream,
    frame,
    runtime_of,
    update_frame,
)
from server.api.transcript import Line, read_lines

router = APIRouter(tags=["Conversation"])
TITLE_CHARS = 80
RECHECK_SECONDS = 1


class Transcript(BaseModel):
    thread_id: str
    messages: list[Line]
    verbose: str
    busy: bool = Field(description="A message is still waiting for its answer.")
    more: bool = Field(description="There are earlier messages.")


@router.get("/threads")
async def list_threads(request: Request, limit: Limit = 100, background: bool = True) -> list[dict[str, Any]]:
    """The threads, the most recently active first. `background=false` leaves out those of jobs."""
    newest = select(events.c.time).where(events.c.thread == threads.c.id).order_by(events.c.id.desc()).limit(1)
    active = newest.scalar_subquery().label("active")
    query = select(threads.c.id, threads.c.channel, active).where(active.is_not(None))
    query = query if background else query.where(threads.c.channel != BACKGROUND)
    recent = query.order_by(active.desc()).limit(limit).subquery()
    first = select(func.substr(events.c.text, 1, TITLE_CHARS)).where(events.c.thread == recent.c.id)
    openings = (
        first.where(events.c.kind.in_(kinds)).order_by(events.c.id).limit(1).scalar_subquery()
        for kinds in ((Kind.MESSAGE, Kind.REPLY), (Kind.COMMAND, Kind.RECEIPT))
    )
    titled = select(recent, func.coalesce(*openings, "")).order_by(recent.c.active.desc())
    return [
        {"thread_id": id, "channel": channel, "time": datetime.fromtimestamp(at, UTC), "title": title}
        for id, channel, at, title in await assistant_of(request).database.rows(titled)
    ]


@router.get("/threads/{thread_id:path}", response_model_exclude_none=True)
async def read_thread(
    request: Request,
    thread_id: ThreadId,
    limit: Limit = 10_000,
    before: Annotated[int, Query(ge=0, le=LARGEST_ID)] = LARGEST_ID,
    details: bool = False,
) -> Transcript:
    """The newest `limit` messages with an id below `before`, oldest first. `details` adds files and tool calls."""
    assistant = assistant_of(request)
    busy = await assistant.database.value(select(exists().where(pending.c.thread == thread_id)))
    lines, more = await assistant.database.read(partial(read_lines, thread_id, limit, before, details))
    thread = await assistant.threads.get(thread_id)
    verbose = (thread.options if thread else {}).get("verbose", assistant.settings.agent.verbose)
    return Transcript(thread_id=thread_id, messages=lines, verbose=verbose, busy=busy, more=more)


@router.delete("/threads/{thread_id:path}")
async def delete_thread(request: Request, thread_id: ThreadId) -> Transcript:
    """Stops the thread's turn and erases its events, from memory too. `/new` starts afresh and keeps them."""
    assistant = assistant_of(request)
    await assistant.stop_turn(thread_id)
    await Forgetting(assistant).forget("thread", thread_id)
    await assistant.threads.change(thread_id, options={})
    return await read_thread(request, thread_id)


@router.get("/events", response_class=Response, responses=STREAMS)
async def follow(request: Request) -> Response:
    """Streams the updates of every thread as they happen, reminders and results of jobs among them."""

    async def frames() -> AsyncIterator[bytes]:
        with assistant_of(request).subscribe(EVERYTHING) as updates:
            yield frame("open", {})
            checked = 0.0
            async for update in updates:
                news = update.kind != "wake"
                if update.topic == ENDED or (news and time.monotonic() - checked > RECHECK_SECONDS):
                    if not await is_owner(runtime_of(request), request.headers):  # signed out, expired or rotated
                        return
                    checked = time.monotonic()
                if news:
                    yield update_frame(update)

    return event_stream(frames())
