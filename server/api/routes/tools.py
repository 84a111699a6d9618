from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from agent.policy import Risk
from agent.threads import RESERVED, Thread
from server.api.shared import assistant_of, run_tool

router = APIRouter(tags=["Tools"])
FACT_CHARS = 20_000


class Described(BaseModel):
    name: str
    description: str
    parameters: dict[str, Any]
    pack: str
    risk: Risk


class Fact(BaseModel):
    text: Annotated[str, Field(pattern=r"\S", max_length=FACT_CHARS)]


@router.get("/tools")
async def tools(request: Request) -> list[Described]:
    """Every tool that can be called now, with those of MCP servers and those that were added."""
    registry = assistant_of(request).registry
    return [
        Described(**tool.schema["function"], pack=pack.name, risk=tool.risk)
        for pack in list(registry.packs.values())
        for tool in await registry.tools_of(pack)
    ]


@router.post("/memory/untrusted")
async def remember_untrusted(request: Request, fact: Fact) -> dict[str, str]:
    """Keeps a fact for another assistant. It is untrusted, so it never enters a prompt unasked."""
    thread = Thread(f"{RESERVED}mcp", channel="mcp")
    result = await run_tool(request, thread, "remember", {"text": fact.text}, tainted=True)
    if result.approval:
        await assistant_of(request).approvals.withdraw(thread.id)
        raise HTTPException(403, "approvals.yaml wants `remember` approved, which cannot be done from here.")
    if result.failed:
        raise HTTPException(403, result.text)
    return {"detail": result.text}
