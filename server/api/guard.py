"""Stands before every route, known or not: no token, no entry; and no body without bounds."""

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from server.api.sessions import Sessions
from server.api.static import ConsoleFiles
from server.runtime import Runtime

# Webhooks check their provider's proof; /pair and /console/sign-in, their codes.
OPEN = re.compile(r"/(health|pair|console/sign-in|docs|openapi\.json|static-offline-docs/.+|webhooks/\w+)")
FORM = "application/x-www-form-urlencoded"
BOUND = 6_100_000, "A message can be at most 1 MB; send a shorter one."  # with every character escaped in JSON
WIDER_BOUNDS = {"/message/files": (28_000_000, "A message's files can be at most 20 MB together; send fewer.")}


def bearer_of(headers: Headers) -> str:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    return bearer.strip() if scheme.lower() == "bearer" else ""


def has_token(runtime: Runtime, headers: Headers) -> bool:
    offered, token = (bearer_of(headers), headers.get("x-api-token", "").strip()), runtime.token.encode()
    return any(hmac.compare_digest(each.encode(), token) for each in offered)


async def is_owner(runtime: Runtime, headers: Headers) -> bool:
    """Never by a cookie, which a browser would also send for other sites, and to other ports of this host."""
    return has_token(runtime, headers) or await Sessions(runtime).admits(bearer_of(headers))


class Guard:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app = app
        self._runtime = runtime
        self._console = ConsoleFiles()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return None
        if file := await self._console.find(scope):
            return await file(scope, receive, send)
        headers = Headers(scope=scope)
        owner = scope.setdefault("state", {})["owner"] = await is_owner(self._runtime, headers)
        if not owner and not OPEN.fullmatch(scope["path"]):
            detail = "Send the API token as `Authorization: Bearer TOKEN`; `famulus token` prints it."
            return await JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        if owner and headers.get("content-type") == FORM:  # curl's word for whatever follows -d
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        declared, received = int(headers.get("content-length", 0)), 0
        most, refusal = WIDER_BOUNDS.get(scope["path"], BOUND)

        async def bounded() -> Message:
            nonlocal received
            if declared <= most:
                message = await receive()
                if (received := received + len(message.get("body", b""))) <= most:
                    return message
            raise HTTPException(413, refusal)

        await self._app(scope, bounded, send)
