from fastapi import APIRouter, Request

from server.api.shared import runtime_of
from server.checks import Finding, examine

router = APIRouter(tags=["State"])


@router.post("/doctor")
async def doctor(request: Request) -> list[Finding]:
    """Checks the database, the models and every pack. It makes one small call to each configured model."""
    return await examine(runtime_of(request))
