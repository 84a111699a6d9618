"""Stands before every route, known or not: no token, no entry; and no body without bounds."""

import hmac
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from server.runtime import Runtime

# Webhooks check their provider's proof, and /pair its code.
OPEN = re.compile(r"/(health|pair|docs|openapi\.json|static-offline-docs/.+|webhooks/\w+)")
FORM = "application/x-www-form-urlencoded"
BODY_BYTES = 6_100_000  # a 1 MB message with every character escaped in JSON


class Guard:
    def __init__(self, app: ASGIApp, runtime: Runtime) -> None:
        self._app = app
        self._runtime = runtime

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return None
        headers = Headers(scope=scope)
        owner = scope.setdefault("state", {})["owner"] = self._has_token(headers)
        if not owner and not OPEN.fullmatch(scope["path"]):
            detail = "Send the API token as `Authorization: Bearer TOKEN`; `famulus token` prints it."
            return await JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})(scope, receive, send)
        if owner and headers.get("content-type") == FORM:  # curl's word for whatever follows -d
            MutableHeaders(scope=scope)["content-type"] = "application/json"
        declared, received = int(headers.get("content-length", 0)), 0

        async def bounded() -> Message:
            nonlocal received
            if declared <= BODY_BYTES:
                message = await receive()
                if (received := received + len(message.get("body", b""))) <= BODY_BYTES:
                    return message
            raise HTTPException(413, "A message can be at most 1 MB; send a shorter one.")

        await self._app(scope, bounded, send)

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        offered = (bearer if scheme.lower() == "bearer" else "", headers.get("x-api-token", ""))
        token = self._runtime.token.encode()
        return any(hmac.compare_digest(each.strip().encode(), token) for each in offered)
