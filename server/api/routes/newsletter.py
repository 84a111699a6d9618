from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, ConfigDict

from agent.threads import RESERVED, Thread
from server.api.shared import assistant_of, run_tool

router = APIRouter(tags=["Agents"])


class Cycle(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `dry_run` must not publish

    dry_run: bool = False


@router.post("/newsletter")
async def run_newsletter(request: Request, cycle: Cycle) -> dict[str, str]:
    """Runs one newsletter cycle, and publishes its issue unless this is a dry run."""
    if "newsletter" not in assistant_of(request).registry.packs:
        raise HTTPException(404, "The newsletter pack is not installed.")
    thread = Thread(f"{RESERVED}newsletter", audience="agent:newsletter")
    result = await run_tool(request, thread, "run_newsletter", cycle.model_dump(), approved=True)
    if result.failed:
        raise HTTPException(400, result.text)
    return {"report": result.text}
