import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Request, Response
from pydantic import BaseModel, Field

from agent.assistant import Assistant
from agent.questions import fenced
from agent.supervisor import cancel
from agent.threads import Thread
from memory.discovery import load
from memory.events import Kind
from memory.faults import Fault
from memory.imports.catalog import Catalog, Import
from memory.imports.items import Source, SourceKind
from server.api.shared import (
    STREAMS,
    assistant_of,
    event_stream,
    frame,
    runtime_of,
    wants_stream,
)
from tools.packs.imports import Settings, uploads
from tools.packs.imports.work import Work

if TYPE_CHECKING:
    from tools.packs.imports.sealed import SealedFile

router = APIRouter(tags=["Imports"])
PROGRESS_SECONDS = 0.5
Run = Callable[[Callable[[str], None]], Awaitable[dict[str, Any]]]


class Wanted(BaseModel):
    kind: SourceKind = "auto"
    path: str = Field("", description="On the server. With no path and no upload: the configured paths of that kind.")
    upload: str = Field("", description="The name of a file that has been uploaded. It is deleted once imported.")
    limit: int | None = Field(None, gt=0, description="At most this many new items.")
    dry_run: bool = False
    summarise: bool = False


@router.get("/imports")
async def list_imports(request: Request) -> list[Import]:
    """Each source that has been imported, newest first, with the state and counts of its latest run."""
    return await Catalog(assistant_of(request).database).list()


@router.post("/imports", response_model=None, responses=STREAMS)
async def start_import(request: Request, wanted: Wanted) -> dict[str, Any] | Response:
    """Imports, and answers with the report. With `Accept: text/event-stream`, `progress` events come first.

    If the caller hangs up, the import of a path stops. That of an upload goes on, and reports to the thread `main`.
    """
    assistant, settings = assistant_of(request), _settings(request)
    file = await _upload(request, wanted.upload) if wanted.upload else None

    def find() -> list[Source]:
        if not file:
            return settings.sources(wanted.kind, wanted.path, assistant.home.folder, summarise=wanted.summarise)
        if not file.path.exists():
            raise Fault("No file of that name has been uploaded; send it to PUT /imports/uploads/{name} first.")
        return [Source(wanted.kind, file.path, wanted.upload, wanted.summarise, file.open)]

    sources = await asyncio.to_thread(find)

    async def work(on_progress: Callable[[str], None]) -> dict[str, Any]:
        running = await load("tools.packs.imports.running")
        try:
            report = await running.run_import(
                assistant, settings, sources, on_progress, limit=wanted.limit, dry_run=wanted.dry_run
            )
        finally:
            if file and not wanted.dry_run:
                await asyncio.to_thread(file.path.unlink, missing_ok=True)
        return {**report.as_json(), "text": running.receipt(assistant, report)}

    if wants_stream(request):
        return event_stream(_frames(assistant, work, wanted.upload))
    return await work(lambda text: None)


@router.post("/imports/cancel")
async def cancel_imports(request: Request) -> dict[str, bool]:
    """Stops every import that is running. What was imported so far stays."""
    return {"cancelled": await Work(assistant_of(request), _settings(request)).cancel()}


@router.put("/imports/uploads/{name}")
async def upload_chunk(
    request: Request, name: Annotated[str, Path(max_length=255)], offset: Annotated[int, Query(ge=0)] = 0
) -> dict[str, int]:
    """The body is at most 6 MB of the file, from `offset` on. The answer's `size` is the next chunk's offset."""
    chunk, most = await request.body(), _settings(request).upload_gigabytes
    if offset + len(chunk) > most * 10**9:
        raise HTTPException(413, f"An upload can be at most {most:g} GB; raise IMPORT_UPLOAD_GIGABYTES.")
    file = await _upload(request, name)
    if offset > (size := await asyncio.to_thread(file.size)):
        raise HTTPException(409, f"Only {size} bytes of that file have arrived; go on from that offset.")
    await asyncio.to_thread(file.write, offset, chunk)
    return {"size": offset + len(chunk)}


def _settings(request: Request) -> Settings:
    runtime = runtime_of(request)
    if "imports" not in runtime.assistant.registry.packs:
        raise Fault("Imports are switched off; remove `packs.imports.enabled: false` from config.yaml.")
    return runtime.config.section(Settings, "packs", "imports")


async def _upload(request: Request, name: str) -> "SealedFile":
    return await uploads.find(assistant_of(request).home.folder, name, request.app.state.upload_key)


async def _frames(assistant: Assistant, work: Run, upload: str) -> AsyncIterator[bytes]:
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
        if upload and not task.done():
            assistant.supervisor.spawn(_report_later(assistant, task, upload))
        else:
            await cancel(task)


async def _report_later(assistant: Assistant, task: Awaitable[dict[str, Any]], upload: str) -> None:
    try:
        outcome = (await task)["text"]
    except Fault as fault:
        outcome = str(fault)
    text = fenced(f"{upload}\n{outcome}")  # anyone may name a file
    await assistant.outbox.post(Thread("main"), f"The import has ended.\n{text}", kind=Kind.RECEIPT)
