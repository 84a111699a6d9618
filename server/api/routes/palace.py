from uuid import uuid4

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel

from agent.briefing import profile_of
from agent.context import Context
from agent.threads import Thread
from server.api.shared import assistant_of

router = APIRouter(tags=["Memory"])


class Build(BaseModel):
    dry_run: bool = False
    folder: str = ""


@router.post("/memory/palace")
async def build_palace(request: Request, build: Build) -> dict[str, str]:
    """Builds the palace notes and syncs them into core memory."""
    assistant, thread = assistant_of(request), Thread("palace")
    context = Context(thread, await profile_of(assistant, thread), f"palace:{uuid4()}")
    result = await assistant.executor.run("build_palace", build.model_dump(), context, approved=True)
    if result.failed:
        raise HTTPException(400, result.text)
    return {"report": result.text}
