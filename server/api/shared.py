"""What routes have in common."""

import asyncio
from collections.abc import AsyncIterator
from typing import Annotated, Any

import orjson
from fastapi import Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from agent.assistant import Assistant
from agent.bus import Update
from server.runtime import Runtime

PING_SECONDS = 15  # proxies close a stream that stays silent
ThreadId = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


def assistant_of(request: Request) -> Assistant:
    return runtime_of(request).assistant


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
