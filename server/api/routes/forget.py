from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from agent.forgetting import Forgetting, What
from server.api.shared import assistant_of

router = APIRouter(tags=["Memory"])
UNCONFIRMED = 20


class Wish(BaseModel):
    text: str = Field(
        min_length=1, max_length=1000, pattern=r"^[^\x00]+$", description="Whole words, or as `what` says."
    )
    what: What = "phrase"
    confirm: bool = Field(False, description=f"Needed when more than {UNCONFIRMED} messages match.")
    preview: bool = Field(False, description="Only count what matches, and give examples.")


@router.post("/memory/forget")
async def forget(request: Request, wish: Wish) -> JSONResponse:
    """Erases what matches, and all that was derived from it. `still_in` names backups and source files."""
    forgetting = Forgetting(assistant_of(request))
    if wish.preview or not wish.confirm:
        selection = (await forgetting.find(wish.what, wish.text)).selection
        matches = {"messages": selection.messages, "examples": selection.samples}
        if wish.preview:
            return JSONResponse(matches)
        if selection.messages > UNCONFIRMED:
            return JSONResponse(
                {"detail": f"{selection.messages} messages match; send `confirm` to erase them.", **matches}, 409
            )
    gone = await forgetting.forget(wish.what, wish.text)
    return JSONResponse({"messages": gone.messages, **gone.derived, "still_in": gone.still_in})
