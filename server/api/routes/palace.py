from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel

from agent.threads import Thread
from server.api.shared import run_tool

router = APIRouter(tags=["Memory"])


class Build(BaseModel):
    dry_run: bool = False
    folder: str = ""


@router.post("/memory/palace")
async def build_palace(request: Request, build: Build) -> dict[str, str]:
    """Builds the palace notes and syncs them into core memory."""
    result = await run_tool(request, Thread("palace"), "build_palace", build.model_dump(), approved=True)
    if result.failed:
        raise HTTPException(400, result.text)
    return {"report": result.text}
