"""The web console's files. They hold no secret, so anyone may fetch them."""

import asyncio
import hashlib
from pathlib import Path

from starlette.responses import Response
from starlette.types import Scope

FOLDER = Path(__file__).parents[1] / "console"
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
STYLES = ("base", "shell", "parts", "chat", "pictures")  # in the order of the cascade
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
}


class ConsoleFiles:
    """Only the page is fetched at each visit. The rest lies under a digest of it all, so a browser can keep it."""

    def __init__(self) -> None:
        self._files: dict[str, tuple[bytes, str]] = {}

    async def find(self, scope: Scope) -> Response | None:
        path = scope["path"]
        if scope["method"] not in ("GET", "HEAD") or not (path == "/" or path.startswith("/console/")):
            return None
        self._files = self._files or await asyncio.to_thread(_read)
        if path not in self._files:
            return None
        content, media_type = self._files[path]
        kept = "no-cache" if path == "/" else "max-age=31536000, immutable"
        return Response(content, headers={**HEADERS, "Cache-Control": kept}, media_type=media_type)


def _read() -> dict[str, tuple[bytes, str]]:
    paths = sorted(path for path in FOLDER.rglob("*") if path.suffix in TYPES)
    files = {path.relative_to(FOLDER).as_posix(): path.read_bytes() for path in paths}
    root = f"/console/{hashlib.sha256(b''.join(files.values())).hexdigest()[:12]}/"
    files["styles.css"] = b"".join(files.pop(f"styles/{name}.css") for name in STYLES)
    page = files.pop("index.html").replace(b'"/console/', f'"{root}'.encode())
    served = {root + name: (content, TYPES[Path(name).suffix]) for name, content in files.items()}
    return {"/": (page, TYPES[".html"]), **served}
