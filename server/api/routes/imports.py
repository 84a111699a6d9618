import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from agent.supervisor import cancel
from memory.discovery import load
from memory.faults import Fault
from memory.imports.items import SourceKind
from server.api.shared import assistant_of, event_stream, frame, runtime_of
from tools.packs.imports import Settings

router = APIRouter(tags=["Imports"])
PROGRESS_SECONDS = 0.5
Work = Callable[[Callable[[str], None]], Awaitable[dict[str, Any]]]


class Wanted(BaseModel):
    kind: SourceKind = "auto"
    path: str = Field("", description="On the server. Empty: the configured paths of that kind.")
    limit: int | None = Field(None, gt=0, description="At most this many new items.")
    dry_run: bool = False
    summarise: bool = False


@router.post("/imports", response_model=None, responses={200: {"content": {"text/event-stream": {}}}})
async def start_import(request: Request, wanted: Wanted) -> dict[str, Any] | Response:
    """Imports, and answers with the report. With `Accept: text/event-stream`, `progress` events come first."""
    assistant, settings = assistant_of(request), runtime_of(request).config.section(Settings, "packs", "imports")
    home = assistant.home.folder
    sources = await asyncio.to_thread(settings.sources, wanted.kind, wanted.path, home, summarise=wanted.summarise)

    async def work(on_progress: Callable[[str], None]) -> dict[str, Any]:
        running = await load("tools.packs.imports.running")
        report = await running.run_import(
            assistant, settings, sources, on_progress, limit=wanted.limit, dry_run=wanted.dry_run
        )
        return {**report.as_json(), "text": str(report)}

    if "text/event-stream" in request.headers.get("accept", ""):
        return event_stream(_frames(work))
    return await work(lambda text: None)


async def _frames(work: Work) -> AsyncIterator[bytes]:
    latest: dict[str, str] = {}
    task = asyncio.ensure_future(work(lambda text: latest.update(text=text)))
    try:
        while not (await asyncio.wait([task], timeout=PROGRESS_SECONDS))[0]:
            if latest:
                yield frame("progress", {"text": latest.pop("text")})
        yield frame("report", task.result())
    except Fault as fault:
        yield frame("error", {"detail": str(fault)})
    finally:
        await cancel(task)
