from fastapi import APIRouter, HTTPException, Request

from server.api.guard import bearer_of, has_token
from server.api.sessions import Sessions
from server.api.shared import runtime_of

router = APIRouter(prefix="/console", include_in_schema=False)


@router.post("/link", response_model=None)
async def make_link(request: Request) -> dict[str, str]:
    if not has_token(runtime := runtime_of(request), request.headers):  # or a session could outlive its sign-out
        raise HTTPException(403, "Only the API token can make a sign-in link; run `famulus console`.")
    return {"path": await Sessions(runtime).link()}


@router.post("/sign-in", response_model=None)
async def sign_in(request: Request) -> dict[str, str]:
    if not (session := await Sessions(runtime_of(request)).redeem(bearer_of(request.headers))):
        raise HTTPException(401, "That link has been used or has expired; `famulus console` prints a new one.")
    return {"session": session}


@router.post("/sign-out", response_model=None)
async def sign_out(request: Request) -> dict[str, bool]:
    return {"ended": await Sessions(runtime_of(request)).end(bearer_of(request.headers))}
