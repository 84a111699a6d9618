"""Cuts long text into passages that can each be found and understood alone."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

PASSAGE_CHARS = 1500
LONGEST_LEAD = 200
_BLOB = re.compile(r"(?<![A-Za-z0-9+/=_-])[A-Za-z0-9+/=_-]{300,}|(?:^[A-Za-z0-9+/=]{60,}\n){4,}", re.MULTILINE)
_FENCE = re.compile(r"[ \t>]*(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r"#{1,6}[ \t]+(\S.*)")
_INLINE_CODE = re.compile(r"``[^\n]{1,500}?``|`[^`\n]*`")
_LINK = re.compile(r"\[\[([^\[\]|#^\n]+)[^\[\]\n]{0,300}\]\]")
_MEDIA = re.compile(r"\.(png|jpe?g|gif|webp|avif|svg|bmp|mp[34]|m4a|wav|ogg|webm|mov|pdf|base|canvas)$", re.IGNORECASE)


@dataclass(slots=True)
class Block:
    text: str
    code: bool = False


def tidy(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "")
    return _BLOB.sub("", unicodedata.normalize("NFC", text))


def blocks(text: str) -> Iterator[Block]:
    """Headings, paragraphs and fenced code."""
    held: list[str] = []
    fence = ""
    for line in text.split("\n"):
        marker = match[1] if (match := _FENCE.match(line)) else ""
        if fence:
            held.append(line)
            if marker.startswith(fence):
                yield Block("\n".join(held), code=True)
                held, fence = [], ""
        elif marker or not line.strip() or _HEADING.match(line):
            if held:
                yield Block("\n".join(held))
            held, fence = [line] if marker else [], marker
            if line.strip() and not marker:
                yield Block(line.rstrip())
        else:
            held.append(line.rstrip())
    if held:
        yield Block("\n".join(held), code=bool(fence))


def passages(title: str, text: str) -> Iterator[tuple[str, list[str]]]:
    """Each passage, led by the title, with the notes that it links to."""
    title = title[:LONGEST_LEAD]
    room = PASSAGE_CHARS - len(title) - 1
    held: list[Block] = []
    size, has_body, heading = 0, False, ""
    for block in blocks(text):
        is_heading = not block.code and _HEADING.match(block.text)
        for piece in _pieces(block.text, room - LONGEST_LEAD - 2):
            if held and ((is_heading and has_body) or size + len(piece) > room):
                yield _passage(title, held)
                held = [Block(heading)] if heading and not is_heading else []  # a section's later passages repeat it
                size, has_body = sum(len(each.text) + 2 for each in held), False
            held.append(Block(piece, block.code))
            size, has_body = size + len(piece) + 2, has_body or not is_heading
        if is_heading:
            heading = block.text[:LONGEST_LEAD]
    if held:
        yield _passage(title, held)


def _passage(title: str, held: list[Block]) -> tuple[str, list[str]]:
    prose = "\n".join(_INLINE_CODE.sub("", block.text) for block in held if not block.code and "[[" in block.text)
    targets = (link.strip(" \\").rpartition("/")[2].removesuffix(".md") for link in _LINK.findall(prose))
    links = [target for target in dict.fromkeys(targets) if target and not _MEDIA.search(target)]
    return f"{title}\n" + "\n\n".join(block.text for block in held), links


def _pieces(text: str, longest: int) -> Iterator[str]:
    """Cuts at a line's end if there is one near, else at a sentence's, else at a word's, and not inside a link."""
    start = 0
    while len(text) - start > longest:
        least, most = start + longest // 2, start + longest
        if (link := text.rfind("[[", least, most)) > text.rfind("]]", least, most):
            most = link
        breaks = (text.rfind(mark, least, most) + len(mark) for mark in ("\n", ". ", "。", " "))
        end = next((place for place in breaks if place > least), most)
        if piece := text[start:end].rstrip():
            yield piece
        start = end
    if piece := text[start:].rstrip():
        yield piece
