from typing import Any

from fastapi import APIRouter, Request

from agent.health import health
from server.api.shared import assistant_of

router = APIRouter(tags=["State"])


@router.get("/health")
async def read_health(request: Request) -> dict[str, Any]:
    """Says that the server is up. With the token, it also gives the state of channels, queues and tools."""
    return {"status": "ok", **(await health(assistant_of(request)) if request.state.owner else {})}
