"""Opens the model that EMBEDDING_MODEL names: one that runs here, or a provider's."""

import asyncio
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from agent.api import Api
from agent.ledger import Account
from agent.models.catalog import Target
from agent.models.client import CHARS_PER_TOKEN
from agent.programs import run_program
from memory.discovery import load
from memory.faults import Fault
from memory.recall.model_files import on_disk
from memory.recall.vectors import Embed

if TYPE_CHECKING:
    from agent.assistant import Assistant

DOWNLOAD_SECONDS = 3600
THREADS = min(os.cpu_count() or 1, 4)  # each that has run the model keeps some megabytes
OPENAI = "https://api.openai.com/v1"
ACCOUNT = Account("embedding")


class Embedders:
    def __init__(self, assistant: "Assistant") -> None:
        self._assistant = assistant
        self._apis: dict[tuple[str, str], Api] = {}
        self._threads = ThreadPoolExecutor(THREADS)

    async def open(self, name: str, on_download: Callable[[], None]) -> Embed:
        provider, _, model = name.partition("/")
        if model and provider in self._assistant.settings.models.providers:
            await self._ask(name, ["hello"])  # the old vectors are wiped only for a model that works
            return partial(self._ask, name)
        inherited = self._assistant.settings.child_environment
        if not (files := await asyncio.to_thread(on_disk, name, inherited)):
            on_download()
            command = (sys.executable, "-P", "-m", "memory.recall.download", name)
            environment = {**inherited, "HF_HUB_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(Path(__file__).parents[1])}
            finished = await run_program(command, environment, seconds=DOWNLOAD_SECONDS)
            if not (files := await asyncio.to_thread(on_disk, name, inherited)):
                cause = finished.output.strip().rpartition("\n")[2] or "the download broke off"
                raise Fault(f"The model {name} could not be fetched ({cause}); check EMBEDDING_MODEL.")
        load_model = (await load("memory.recall.local_model")).Model
        local = await asyncio.wrap_future(self._threads.submit(load_model, *files))

        async def embed(texts: Sequence[str]) -> list[Sequence[float]]:
            """A text to a thread at a time, so that a question never waits behind a whole batch."""
            slots = asyncio.Semaphore(THREADS)

            async def one(text: str) -> Sequence[float]:
                async with slots:
                    return await asyncio.wrap_future(self._threads.submit(local.embed, text))

            return await asyncio.gather(*map(one, texts))

        return embed

    async def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        for api in self._apis.values():
            await api.close()

    async def _ask(self, name: str, texts: Sequence[str]) -> list[Sequence[float]]:
        assistant = self._assistant
        target = assistant.models.chain("memory", name)[0]
        api, price = self._api(target), await assistant.models.price(target)
        tokens = sum(map(len, texts)) // CHARS_PER_TOKEN
        async with assistant.ledger.reserve(ACCOUNT, tokens * price.input, tokens * price.input):
            body = {"model": target.model, "input": [assistant.secrets.mask(text) for text in texts]}
            answer = await api.json("POST", "/embeddings", json=body)
            try:
                used = price.usage(answer.get("usage") or {"prompt_tokens": tokens})
                assistant.ledger.record(ACCOUNT, str(target), "embedding", used)
                items = sorted(answer["data"], key=lambda item: item.get("index", 0))
                vectors: list[Sequence[float]] = [list(map(float, item["embedding"])) for item in items]
            except (AttributeError, LookupError, TypeError, ValueError):
                vectors = []
        if len(vectors) != len(texts) or len(set(map(len, vectors))) != 1 or not vectors[0]:
            raise Fault(f"{target} did not answer with a vector for each text; check EMBEDDING_MODEL.")
        return vectors

    def _api(self, target: Target) -> Api:
        url, key = target.access.base_url or OPENAI * (target.provider == "openai"), target.access.api_key
        if not url or target.provider not in self._assistant.settings.models.compatible:
            raise Fault(f"{target.provider} serves no embeddings in OpenAI's form; name another in EMBEDDING_MODEL.")
        if (url, key) not in self._apis:
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            self._apis[url, key] = Api(target.provider, url, headers, f"{target.provider.upper()}_API_KEY")
        return self._apis[url, key]
