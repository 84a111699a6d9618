from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel

from memory.events import OWNER
from server.api.shared import assistant_of

router = APIRouter(tags=["Memory"])


class Passage(BaseModel):
    id: int
    text: str
    speaker: str | None
    time: datetime
    source: str
    thread_id: str
    untrusted: bool


class Results(BaseModel):
    results: list[Passage]


@router.get("/memory/search")
async def search(
    request: Request,
    q: Annotated[str, Query(max_length=4000)],
    max_chars: Annotated[int, Query(ge=0, le=200_000)] = 4000,
) -> Results:
    """Searches all of memory, best first, with the ranking that the agent gets."""
    assistant = assistant_of(request)
    found = await assistant.recall.search(q, OWNER, max_chars, untrusted=True)
    return Results(
        results=[
            Passage(
                id=hit.event.id,
                text=hit.text,
                speaker=hit.event.speaker,
                time=datetime.fromtimestamp(hit.event.time, assistant.settings.owner.timezone),
                source=hit.event.source,
                thread_id=hit.event.thread,
                untrusted=hit.event.untrusted,
            )
            for hit in found.hits
        ]
    )
