from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, StrictBool

from agent.approvals import Approval
from server.api.shared import RowId, assistant_of

router = APIRouter(tags=["Approvals"])


class Question(BaseModel):
    id: int
    tool: str
    arguments: dict[str, Any]
    thread_id: str
    expires_at: datetime
    reason: str
    scope: str = Field(description="The destination that `always` would allow; empty if there is none.")

    @classmethod
    def of(cls, approval: Approval) -> "Question":
        return cls(
            id=approval.id,
            tool=approval.tool,
            arguments=dict(approval.arguments),
            thread_id=approval.thread,
            expires_at=datetime.fromtimestamp(approval.expires, UTC),
            reason=approval.reason,
            scope=approval.scope,
        )


class Choice(BaseModel):
    approve: StrictBool
    always: StrictBool = False


@router.get("/approvals")
async def list_approvals(request: Request) -> list[Question]:
    """The actions that wait for the owner."""
    return [Question.of(approval) for approval in await assistant_of(request).approvals.waiting()]


@router.post("/approvals/{number}")
async def decide(request: Request, number: RowId, choice: Choice) -> Question:
    """Approves or denies an action; 409 once it is decided or has expired. Its outcome joins its thread."""
    approvals = assistant_of(request).approvals
    return Question.of(await approvals.decide(number, approve=choice.approve, always=choice.approve and choice.always))
