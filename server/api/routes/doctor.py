from typing import Annotated

from fastapi import APIRouter, Query, Request

from server.api.shared import runtime_of
from server.checks import Finding, examine

router = APIRouter(tags=["State"])


@router.post("/doctor")
async def doctor(request: Request, skip: Annotated[tuple[str, ...], Query()] = ()) -> list[Finding]:
    """Checks the database, the models and every pack. It makes one small call to each configured model."""
    return await examine(runtime_of(request), lambda name: name not in skip)
