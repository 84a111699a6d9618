"""Loads aiogram and the Markdown library once, when they are first needed."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

from channels.telegram.settings import Settings
from memory.discovery import load

if TYPE_CHECKING:
    from channels.telegram.bot import Bot

QUICK_CHARS = 2000  # so short a text is rendered sooner than a thread could be handed it
HEAD_START_SECONDS = 1  # for HTTP and the model's client, which a first message needs
SWITCH_SECONDS = 0.0001


class Wire:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._bot: Bot | None = None
        self._render: Callable[[str], list[dict[str, Any]]] | None = None
        self._loading = asyncio.Lock()

    async def bot(self) -> "Bot":
        async with self._loading:
            if not self._bot:
                async with _giving_way():
                    self._render = (await load("channels.telegram.markup")).render
                    module = await load("channels.telegram.bot")
                    self._bot = await asyncio.to_thread(module.Bot, self._settings.bot_token, self._settings.api_url)
            return self._bot

    async def call(self, method: str, **fields: Any) -> Any:
        return await (await self.bot()).call(method, **fields)

    async def render(self, markdown: str) -> list[dict[str, Any]]:
        await self.bot()
        assert self._render
        if len(markdown) < QUICK_CHARS:
            return self._render(markdown)
        return await asyncio.to_thread(self._render, markdown)

    async def close(self) -> None:
        if self._bot:
            await self._bot.close()


@asynccontextmanager
async def _giving_way() -> AsyncIterator[None]:
    """aiogram's import is seconds of Python. Even in a thread it would hold the interpreter for 5 ms each time that
    the event loop wants it, and for far longer while its new objects are scanned for garbage."""
    if "aiogram" in sys.modules:
        yield
        return
    await asyncio.sleep(HEAD_START_SECONDS)
    usual = sys.getswitchinterval()
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(usual)
