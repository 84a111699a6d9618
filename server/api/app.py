import asyncio
import os
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi_offline import FastAPIOffline
from starlette.types import Receive, Scope, Send

from agent.approvals import AlreadyDecided, NoSuchApproval
from agent.inbox import KeyReused, Stopping, TooLarge
from agent.jobs.job import NoSuchJob, WrongState
from agent.pack import Unverified
from memory.discovery import submodules
from memory.faults import Fault, StorageFault
from server.api.guard import OPEN, Guard
from server.api.routes import health, messages
from server.runtime import Runtime

EARLY = {"/message": messages, "/health": health}
STATUSES = {
    Unverified: 401,
    NoSuchApproval: 404,
    NoSuchJob: 404,
    WrongState: 409,
    AlreadyDecided: 409,
    KeyReused: 409,
    TooLarge: 413,
    Stopping: 503,
    StorageFault: 507,
}


class RoutesOnDemand:
    """Building routes is slow, so a start builds only those of a first reply, and any other request builds the rest."""

    def __init__(self, app: FastAPI) -> None:
        self._app, self._whole, self._building = app, False, asyncio.Lock()
        for module in EARLY.values():
            app.include_router(module.router)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if not self._whole and scope["path"] not in EARLY:
            await self._build_the_rest()
        await self._app(scope, receive, send)

    async def _build_the_rest(self) -> None:
        async with self._building:
            if self._whole:
                return
            for module in (await asyncio.to_thread(submodules, "server.api.routes")).values():
                if module not in EARLY.values():
                    self._app.include_router(module.router)
            self._whole = True


def create_app(runtime: Runtime) -> Guard:
    app: FastAPI = FastAPIOffline(
        title="Famulus",
        version="1",
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        swagger_ui_parameters={"validatorUrl": None},
        strict_content_type=False,  # the token, not the content type, is what keeps other sites out
    )
    app.state.runtime = runtime
    app.state.upload_key = os.urandom(32)  # never stored, so an upload that is left on disk cannot be read

    @app.exception_handler(Fault)
    async def explain(request: Request, fault: Fault) -> JSONResponse:
        return JSONResponse({"detail": str(fault)}, status_of(fault))

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]
        where = ".".join(str(part) for part in first["loc"][1:] if isinstance(part, str)) or "The body"
        detail = f"{where}: {first['msg'].removeprefix('Value error, ')}."
        if first["type"] in ("json_invalid", "model_attributes_type"):
            detail = "The body should be a JSON object, sent with `Content-Type: application/json`."
        return JSONResponse({"detail": detail.encode(errors="replace").decode()}, 422)

    @app.exception_handler(Exception)
    async def unexpected(request: Request, error: Exception) -> JSONResponse:
        return JSONResponse({"detail": "An internal error; `famulus logs --errors` has it."}, 500)

    generate = app.openapi
    app.openapi = lambda: _with_security(generate())  # type: ignore[method-assign]
    return Guard(RoutesOnDemand(app), runtime)


def status_of(fault: Fault) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(fault, kind)), 422)


def _with_security(schema: dict[str, Any]) -> dict[str, Any]:
    components = schema.setdefault("components", {})
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    error = {"type": "object", "properties": {"detail": {"type": "string"}}, "required": ["detail"]}
    components["schemas"]["HTTPValidationError"] = {"title": "Error", **error}
    components["schemas"].pop("ValidationError", None)
    failure = {"description": "What went wrong, and the fix", "content": {"application/json": {"schema": error}}}
    for path, operations in schema["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if OPEN.fullmatch(path.replace("{", "").replace("}", "")) else [{"token": []}]
            operation["responses"]["default"] = failure
    return schema
