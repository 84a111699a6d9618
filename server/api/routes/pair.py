from typing import Annotated

from fastapi import APIRouter, HTTPException, Request
from pydantic import AliasChoices, BaseModel, Field

from agent.people import LockedOut, People, Person, WrongCode
from agent.threads import LOCAL
from server.api.shared import runtime_of

router = APIRouter(tags=["Pairing"])


class Offer(BaseModel):
    code: Annotated[str, Field(min_length=1, max_length=200, validation_alias=AliasChoices("code", "token"))]
    telegram_id: Annotated[int, Field(gt=0, lt=2**63)] | None = None


@router.post("/pair")
async def pair(request: Request, offer: Offer) -> dict[str, str]:
    """Takes the owner's pairing code. With `telegram_id` that account becomes the owner; without, you get the token."""
    if "origin" in request.headers:  # or any site that the owner visits could guess codes, and use up the tries
        raise HTTPException(403, "A web page cannot pair; send the code from a program, such as curl.")
    runtime = runtime_of(request)
    sender = Person(LOCAL, request.client.host if request.client else "")
    account = Person("telegram", str(offer.telegram_id)) if offer.telegram_id else None
    try:
        await People(runtime.assistant.database).redeem(offer.code, sender, account, owner_only=True)
    except WrongCode as fault:
        raise HTTPException(403, str(fault)) from None
    except LockedOut as fault:
        raise HTTPException(429, str(fault)) from None
    return {"paired": "telegram"} if account else {"paired": "http", "token": runtime.token}
