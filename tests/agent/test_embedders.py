import asyncio
import os

import pytest
from aiohttp import web

from memory.recall.model_files import on_disk
from tests.kit.standin import StandIn, eventually

FACT, QUESTION = "My physician prescribed amoxicillin.", "Which antibiotic did the doctor give me?"
DEFAULT = "Xenova/all-MiniLM-L6-v2"


class Embeddings(StandIn):
    async def handle(self, request):
        texts = (await request.json())["input"]
        data = [
            {"index": n, "embedding": [1, 0] if text in (FACT, QUESTION) else [0, 1]} for n, text in enumerate(texts)
        ]
        return web.json_response({"data": data[::-1], "usage": {"prompt_tokens": 1000, "cost": 0.01}})


async def finds_the_paraphrase(app, model):
    await app.say(FACT, "old")
    await app.say("The warehouse invoice was filed.", "other")
    await eventually(lambda: app.found(QUESTION), 60)
    await app.assistant.recall.catch_up()
    await app.say(QUESTION)
    sent = model.requests[-1]["messages"][-1]["content"]
    assert FACT in sent and "warehouse" not in sent


async def test_a_providers_embeddings_are_charged(app, model, each_database):
    async with Embeddings() as provider:
        await app.start(EMBEDDING_MODEL="openrouter/embedder", OPENROUTER_BASE_URL=provider.url)
        await finds_the_paraphrase(app, model)
        spent = {row["source"]: row["cost"] for row in await app.assistant.ledger.report(0, "source")}
        assert spent["embedding"] >= 0.03


async def test_an_import_counts_down_its_vectors(app, tmp_path, monkeypatch):
    monkeypatch.setattr("tools.packs.imports.running.PROGRESS_SECONDS", 0.01)
    (note := tmp_path / "Health.md").write_text(FACT)
    go_on = asyncio.Event()

    class Slow(Embeddings):
        async def handle(self, request):
            await go_on.wait()
            return await super().handle(request)

    async with Slow() as provider:
        await app.start(EMBEDDING_MODEL="openrouter/embedder", OPENROUTER_BASE_URL=provider.url)
        asked = {"json": {"path": str(note)}, "headers": {"Accept": "text/event-stream"}}
        async with app.http.stream("POST", "/imports", **asked) as response:
            async for line in response.aiter_lines():
                if "left to index by meaning: 1" in line:
                    go_on.set()
        assert go_on.is_set() and await app.assistant.recall.behind() == 0


@pytest.mark.skipif(not on_disk(DEFAULT, os.environ), reason=f"needs `python -m memory.recall.download {DEFAULT}`")
async def test_the_default_model_finds_a_paraphrase(app, model):
    await finds_the_paraphrase(await app.start(EMBEDDING_MODEL=DEFAULT), model)


async def test_words_still_work_when_the_model_does_not(app, tmp_path):
    (tmp_path / "empty").mkdir()
    await app.start(EMBEDDING_MODEL=str(tmp_path / "empty"))
    await app.say(FACT)
    await app.assistant.recall.catch_up()
    assert await app.found("amoxicillin") == [FACT]
    assert "EMBEDDING_MODEL" in await app.say("/status")


class Hub(StandIn):
    async def handle(self, request):
        return web.Response(status=404, headers={"X-Error-Code": "RepoNotFound"})


async def test_a_download_that_fails_is_explained(app, tmp_path):
    async with Hub() as hub:
        await app.start(EMBEDDING_MODEL="nobody/nothing", HF_ENDPOINT=hub.url, HF_HOME=str(tmp_path / "hub"))
        await app.assistant.recall.catch_up()
        assert "nobody/nothing could not be fetched (404" in await app.say("/status")
