"""Fills memory from notes, chat exports and other agents' memories."""

from agent.assistant import Assistant
from agent.pack import Pack
from tools.packs.imports.settings import Settings

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    return Pack("imports")
