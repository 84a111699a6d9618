"""Between HTML mail and the Markdown that the model reads and writes."""

import re

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markdownify import MarkdownConverter

from agent.mail import BODY_CHARS

HTML_CHARS = 300_000
_CUT = "\n[The mail is cut here.]"
_QUOTES = ".gmail_quote, .yahoo_quoted, .protonmail_quote, .moz-forward-container, .zmail_extra"


def body_of(text: str, html: str) -> str:
    """The plain part, or else the HTML part as Markdown, in which quotes keep their marks."""
    if not text.strip() and html:
        html = re.sub(r"data:image/[\w.+-]{1,20};base64,[\w+/=\s]*", "", html)
        page = BeautifulSoup(html[:HTML_CHARS], "html.parser")
        for unseen in page.select("head, style, script, img"):
            unseen.extract()
        for quote in page.select(_QUOTES):
            quote.name = "blockquote"
        converter = MarkdownConverter(escape_asterisks=False, escape_underscores=False, table_infer_header=True)
        try:
            text = converter.convert_soup(page)
        except RecursionError:  # with its structure lost, none of it can count as the sender's own
            text = "> " + " ".join(page.get_text(" ").split())
        text += _CUT if len(html) > HTML_CHARS else ""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).strip()
    return text if len(text) <= BODY_CHARS else text[:BODY_CHARS] + _CUT


def to_html(markdown: str) -> str:
    """With no images and no raw HTML, so that opening the mail fetches nothing."""
    html: str = MarkdownIt("js-default", {"breaks": True}).disable("image").render(markdown)
    return html
