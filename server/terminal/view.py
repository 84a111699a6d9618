"""Draws a turn as it happens."""

from collections.abc import Mapping
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from rich.console import Console, RenderableType
from rich.live import Live
from rich.markdown import Markdown
from rich.spinner import Spinner
from rich.text import Text

from server.terminal import inert


def markdown(text: str) -> Markdown:
    # rich drops what looks like HTML, and a link that hides its target is a trap.
    rendered = Markdown("", hyperlinks=False)
    rendered.parsed = _PARSER.parse(inert(text))
    for block in rendered.parsed:
        _keep_signs(block.children or [])
        for token in block.children or ():
            if token.type == "softbreak":
                token.type = "hardbreak"
    return rendered


def _keep_signs(tokens: list[Token]) -> None:
    """Markdown would make 234 of 2*3*4."""
    for before, opening, _, closing in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        if before.content[-1:].isdigit() and (opening.type, closing.type) == ("em_open", "em_close"):
            for sign in (opening, closing):
                sign.type, sign.tag, sign.nesting, sign.content = "text", "", 0, sign.markup


class TurnView:
    def __init__(self, console: Console, verbose: str) -> None:
        self._console = console
        self._verbose = verbose
        self._draft = ""
        self.live = Live(console=console, get_renderable=self._current, transient=True, refresh_per_second=12)

    def show(self, kind: str, update: Mapping[str, Any]) -> None:
        if kind == "text":
            self._draft += update["text"]
        elif kind in ("thinking", "reply"):
            self._draft = ""
        elif kind == "tool" and self._verbose != "off":
            details = f" {update['arguments']}" if self._verbose == "deep" else ""
            self._console.print(Text(inert(f"→ {update['text']}{details}"), "dim"))
        elif kind == "result" and self._verbose == "deep":
            self._console.print(Text(inert(f"← {update['text']}"), "red" if update["failed"] else "dim"))

    def _current(self) -> RenderableType:
        return markdown(self._draft) if self._draft else _WAITING


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
_WAITING = Spinner("dots", Text("Ctrl-C stops this turn", "dim"))
