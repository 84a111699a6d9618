"""Markdown as a phone shows it: plain text, in pieces."""

import re

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from agent.taint import defuse

# Phones make a link of a bare host name too, and fetch its preview.
_HOST_DOT = re.compile(r"(?<=[\w-])\.(?=[^\W\d_]{2})|(?<=[\w-])[。．｡](?=[A-Za-z]{2})")
_BETWEEN = {"root": "\n\n", "blockquote": "\n\n", "tr": " | "}


def flatten(markdown: str, *, untrusted: bool = False) -> str:
    """Links are defused last, because dropping the marks can join a harmless text into one."""
    parser = MarkdownIt("js-default", {"maxNesting": 40}).enable(["table", "strikethrough"])
    text = _text(SyntaxTreeNode(parser.parse(markdown))).strip() or markdown.strip()
    return _HOST_DOT.sub("[.]", defuse(text)) if untrusted else text


def _text(node: SyntaxTreeNode) -> str:
    parts = [_text(child) for child in node.children]
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "fence" | "code_block":
            return node.content.rstrip("\n")
        case "softbreak" | "hardbreak":
            return "\n"
        case "hr":
            return "---"
        case "link" | "image":
            label, target = "".join(parts), str(node.attrs.get("href") or node.attrs.get("src") or "")
            return (
                label or target if target.removeprefix("mailto:") in ("", label) or not label else f"{label} ({target})"
            )
        case "bullet_list" | "ordered_list":
            start = int(node.attrs.get("start", 1))
            marks = ("-" if node.type == "bullet_list" else f"{start + index}." for index in range(len(parts)))
            return "\n".join(f"{mark} " + part.replace("\n", "\n  ") for mark, part in zip(marks, parts, strict=True))
        case "list_item" | "table" | "thead" | "tbody":
            return "\n".join(parts)
        case "s":
            return f"~{''.join(parts)}~"  # without a mark, what was struck out would read as true
        case "em" if node.markup == "*" and _inside_a_word(node):
            return f"*{''.join(parts)}*"  # as in 2*3*4
    return _BETWEEN.get(node.type, "").join(parts)


def _inside_a_word(node: SyntaxTreeNode) -> bool:
    before = node.previous_sibling
    return bool(before and before.type == "text" and before.content[-1:].isalnum())


def cut(text: str, limit: int) -> list[str]:
    """At a paragraph, a line or a word, if one ends in the second half of the piece."""
    pieces = []
    while len(text := text.strip()) > limit:
        ends = (text.rfind(gap, limit // 2, limit + 1) for gap in ("\n\n", "\n", " "))
        end = next((end for end in ends if end > 0), limit)
        pieces.append(text[:end].rstrip())
        text = text[end:]
    return [*pieces, text] if text else pieces
