"""What routes have in common."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any
from uuid import uuid4

import orjson
from fastapi import Path, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from agent.assistant import Assistant
from agent.briefing import profile_of
from agent.bus import Update
from agent.context import Context, Result
from agent.threads import Thread
from server.runtime import Runtime

STREAMS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}  # for the reference
PING_SECONDS = 15  # proxies close a stream that stays silent
LARGEST_ID = 2**62
RowId = Annotated[int, Path(ge=0, le=LARGEST_ID)]
Limit = Annotated[int, Query(ge=1, le=100_000)]
ThreadId = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


def assistant_of(request: Request) -> Assistant:
    return runtime_of(request).assistant


def wants_stream(request: Request) -> bool:
    return "text/event-stream" in request.headers.get("accept", "")


async def run_tool(
    request: Request, thread: Thread, name: str, arguments: Any, *, approved: bool = False, tainted: bool = False
) -> Result:
    """Through the executor, as everything is, so the owner's rules hold here too."""
    assistant = assistant_of(request)
    await assistant.threads.set_options(thread)  # this stores the thread, if it is new
    context = Context(thread, await profile_of(assistant, thread), f"http:{uuid4().hex}", tainted)
    return await assistant.executor.run(name, arguments, context, approved=approved)


def frame(kind: str, data: Any) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (kind.encode(), orjson.dumps(data))


def update_frame(update: Update) -> bytes:
    return frame(update.kind, {"thread_id": update.topic, "text": update.text, **update.data})


def event_stream(frames: AsyncIterator[bytes]) -> StreamingResponse:
    async def with_pings() -> AsyncIterator[bytes]:
        coming = asyncio.ensure_future(anext(frames, None))
        try:
            while True:
                if not (await asyncio.wait([coming], timeout=PING_SECONDS))[0]:
                    yield b": ping\n\n"
                elif (data := coming.result()) is None:
                    return
                else:
                    yield data
                    coming = asyncio.ensure_future(anext(frames, None))
        finally:
            coming.cancel()

    headers = {"Cache-Control": "no-cache", "X-Accel-Buffering": "no"}
    return StreamingResponse(with_pings(), media_type="text/event-stream", headers=headers)
