from uuid import uuid4

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, ConfigDict

from agent.briefing import profile_of
from agent.context import Context
from agent.threads import RESERVED, Thread
from server.api.shared import assistant_of

router = APIRouter(tags=["Agents"])


class Cycle(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt `dry_run` must not publish

    dry_run: bool = False


@router.post("/newsletter")
async def run_newsletter(request: Request, cycle: Cycle) -> dict[str, str]:
    """Runs one newsletter cycle, and publishes its issue unless this is a dry run."""
    assistant, thread = assistant_of(request), Thread(f"{RESERVED}newsletter", audience="agent:newsletter")
    if "newsletter" not in assistant.registry.packs:
        raise HTTPException(404, "The newsletter pack is not installed.")
    context = Context(thread, await profile_of(assistant, thread), f"cycle:{uuid4()}")
    result = await assistant.executor.run("run_newsletter", cycle.model_dump(), context, approved=True)
    if result.failed:
        raise HTTPException(400, result.text)
    return {"report": result.text}
