"""Opens each way of reaching a model when it is first needed, off the event loop."""

import logging
import urllib.request
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from agent.bus import Update
from agent.models.catalog import Target
from agent.models.local import LocalModel
from agent.models.request import Chunks
from memory.discovery import load

if TYPE_CHECKING:
    from agent.assistant import Assistant
    from agent.models.compatible import Compatible

logger = logging.getLogger(__name__)
TOPIC = "@models"
MODULES = {"compatible": "agent.models.compatible", "litellm": "agent.models.bridge"}


class Transports:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._modules: dict[str, Any] = {}
        self._compatible: Compatible | None = None
        self._local: dict[str, LocalModel] = {}

    async def prepare(self, target: Target) -> None:
        """Does the slow part of a first call, which no timeout should count."""
        if target.transport == "local":
            if target.model not in self._local:
                environment = self._assistant.settings.child_environment
                self._local[target.model] = LocalModel(target.model, environment, self._tell)
            await self._local[target.model].ready()
        elif target.transport not in self._modules:
            self._modules[target.transport] = await load(MODULES[target.transport])

    def stream(self, target: Target, body: Mapping[str, Any]) -> Chunks:
        if target.transport == "local":
            return self._local[target.model].stream(body)
        if target.transport == "litellm":
            chunks: Chunks = self._modules["litellm"].stream(target, body, self._assistant.home.folder)
            return chunks
        self._compatible = self._compatible or self._modules["compatible"].Compatible()
        return self._compatible.stream(target, body, _proxy_for(target.access.base_url))

    async def close(self) -> None:
        for transport in (self._compatible, self._modules.get("litellm"), *self._local.values()):
            if transport:
                await transport.close()

    def _tell(self, progress: str) -> None:
        logger.info("%s", progress)
        self._assistant.bus.publish(Update(TOPIC, "progress", progress))


@cache
def _proxy_for(url: str) -> str | None:
    """aiohttp's own look-up costs two thread hops a call."""
    parts = urlsplit(url)
    direct = parts.hostname in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(parts.netloc)
    return None if direct else urllib.request.getproxies().get(parts.scheme)
