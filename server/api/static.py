"""The web console's files. They hold no secret, so anyone may fetch them."""

from pathlib import Path

from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

FOLDER = Path(__file__).parents[1] / "console"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"  # the browser refuses to parse any string as HTML
)
HEADERS = {
    "Content-Security-Policy": POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-cache",
}


class ConsoleFiles:
    def __init__(self) -> None:
        self._files = StaticFiles(directory=FOLDER)
        names = [path.relative_to(FOLDER).as_posix() for path in FOLDER.rglob("*.*")]
        self._names = {"/": "index.html", **{f"/console/{name}": name for name in names}}

    def serves(self, scope: Scope) -> bool:
        return scope["method"] in ("GET", "HEAD") and scope["path"] in self._names

    async def response(self, scope: Scope) -> Response:
        response = await self._files.get_response(self._names[scope["path"]], scope)
        response.headers.update(HEADERS)
        return response
