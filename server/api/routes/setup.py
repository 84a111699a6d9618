from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from server.api.shared import assistant_of, runtime_of
from server.checks import Finding
from server.setup.guide import Guidance, consult
from server.setup.trial import try_settings

router = APIRouter(prefix="/setup", tags=["Set-up"])


class Change(BaseModel):
    values: dict[str, str] = Field(description="By variable. An empty value removes it.")
    check: str = Field("", description="`models`, or a pack's name. If its check fails, the old values come back.")


class Aside(BaseModel):
    conversation: str = Field(max_length=20_000)


@router.post("/settings")
async def change_settings(request: Request, change: Change) -> list[Finding]:
    """Stores settings and takes them up at once."""
    return await try_settings(runtime_of(request), change.values, change.check)


@router.post("/guide")
async def ask_the_guide(request: Request, aside: Aside) -> Guidance:
    """Has the model answer a question about set-up, and pick out the owner's details. Nothing is stored."""
    return await consult(assistant_of(request), aside.conversation)
