from fastapi import APIRouter, Request

from agent.pack import Unverified
from server.api.shared import assistant_of

router = APIRouter(tags=["Webhooks"])


@router.post("/webhooks/{provider}")
async def receive(request: Request, provider: str) -> dict[str, bool]:
    """Takes a provider's call, with that provider's proof. It answers once what it was told is stored."""
    for pack in assistant_of(request).registry.packs.values():
        if webhook := pack.webhooks.get(provider):
            await webhook(request.headers, await request.body())
            return {"ok": True}
    raise Unverified("This webhook is off, because its secret is not set.")
