"""The process behind `read_document`: a line of JSON and a file come in, and a line of JSON goes out."""

import json
import mimetypes
import re
import resource
import sys
from pathlib import PurePath
from typing import Any

import chardet
import kreuzberg

MEMORY_BYTES = 1_000_000_000
TEXT_CHARS = 1_000_000
ENCODINGS = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO | chardet.EncodingEra.LEGACY_MAC
PACKAGED = (b"%PDF", b"PK\x03\x04", b"{\\rtf")
OLD_OFFICE = b"\xd0\xcf\x11\xe0"  # .doc, .xls and .ppt, which only their names tell apart
HTML_START = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)", re.IGNORECASE)
# A form holds a shop's "Add to cart", and on some sites the whole page.
HTML: Any = {"preprocessing": {"enabled": True, "remove_forms": False}}
INLINE_IMAGE = re.compile(r"\(data:image/[^)\s]*")


class Refused(Exception):
    """Says why, and what the sender can do."""


def to_text(content: bytes, name: str, media_type: str) -> str:
    if content.startswith(PACKAGED):
        text = _extract(content, None)
    elif content.startswith(OLD_OFFICE):
        text = _extract(content, mimetypes.types_map.get(PurePath(name).suffix.lower(), media_type))
    else:
        text = _decode(content)
        if "html" in media_type or name.lower().endswith((".html", ".htm", ".xhtml")) or HTML_START.match(text):
            text = _extract(text.encode(), "text/html")
    if not text.strip():
        raise Refused("it holds no text; if it is a scan, send its pages as pictures")
    if len(text) > TEXT_CHARS:
        return f"{text[:TEXT_CHARS]}\n[Only the first {TEXT_CHARS:,} of {len(text):,} characters were read.]"
    return text


def _decode(content: bytes) -> str:
    found = chardet.detect(content, encoding_era=ENCODINGS, prefer_superset=True, max_bytes=len(content))
    try:
        return re.sub(r"\r\n?", "\n", content.decode(found["encoding"] or "utf-8")).replace("\0", "")
    except UnicodeDecodeError:
        raise Refused("I do not know its format; send a PDF, a Word file, a spreadsheet, HTML or UTF-8 text") from None


def _extract(content: bytes, media_type: str | None) -> str:
    # Its cache would leave the text on disk, and its OCR would download language data.
    config = kreuzberg.ExtractionConfig(use_cache=False, disable_ocr=True, output_format="markdown", html_options=HTML)  # type: ignore[call-arg]
    try:
        media_type = media_type or kreuzberg.detect_mime_type(content)
        return INLINE_IMAGE.sub("(", kreuzberg.extract_bytes_sync(content, media_type, config=config).content)
    except (kreuzberg.KreuzbergError, RuntimeError, ValueError, OSError):
        raise Refused("it is damaged or has a password; save it again without one") from None


def main() -> None:
    if sys.platform == "linux":  # macOS does not enforce it
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    request, content = json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read()
    try:
        answer = {"result": to_text(content, request["name"], request["media_type"])}
    except Refused as refusal:
        answer = {"refused": str(refusal)}
    print(f"\n{json.dumps(answer)}")


if __name__ == "__main__":
    main()
