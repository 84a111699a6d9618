"""Prompts are the Markdown files in this folder, or beside the module that uses them."""

from functools import cache
from pathlib import Path


@cache
def prompt(name: str, beside: str = __file__) -> str:
    return (Path(beside).parent / f"{name}.md").read_text(encoding="utf-8").strip()
