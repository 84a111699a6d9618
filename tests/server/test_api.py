import asyncio
import json
import re
import shutil
import subprocess

import httpx
import pytest

from tests.kit.app import ROOT, TOKEN
from tests.kit.model import Call


async def test_every_path_is_in_the_manual_and_needs_the_token(app, model):
    await app.start()
    routes = (await app.get("/openapi.json"))["paths"]
    manual = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("http", "console"))
    named = re.findall(r"`(GET|POST|PUT|PATCH|DELETE) ([\w/{}]+)", manual)
    assert {(method.lower(), re.sub(r"{\w+}", "{}", path)) for method, path in named} == {
        (method, re.sub(r"{\w+}", "{}", path)) for path, methods in routes.items() for method in methods
    }
    paths = [path.replace("{", "").replace("}", "") for path in routes]
    closed = [
        path for path in (*paths, "/nowhere", "/health/", "/docs/../threads") if path not in ("/health", "/pair", "/")
    ]
    async with httpx.AsyncClient(base_url=app.url, trust_env=False) as anyone:
        for headers in ({}, {"Authorization": "Bearer"}, {"Authorization": TOKEN}, {"X-API-Token": b"\xff"}):
            assert {(await anyone.post(path, headers=headers, json={})).status_code for path in closed} == {401}
        assert (await anyone.get("/health")).json() == {"status": "ok"}
        assert "recall" in (await anyone.get("/health", headers={"X-API-Token": TOKEN})).json()["tools"]
        page = (await anyone.get("/docs")).text
    assert "swagger" in page and "https://" not in page and not model.requests


async def test_a_bad_message_gets_one_sentence(app):
    await app.start()
    for body, status, named in [
        (b"{", 422, "JSON object"),
        (b"[]", 422, "JSON object"),
        (b"{}", 422, "content"),
        (b'{"content": " \\u0000"}', 422, "empty"),
        (b'{"content": 5}', 422, "content"),
        (b'{"content": "x", "thread_id": "@telegram:1"}', 422, "thread_id"),
        (b'{"content": "x", "thread_id": ""}', 422, "thread_id"),
        (json.dumps({"content": "é" * 500_001}).encode(), 413, "1 MB"),
        (bytes(7_000_000), 413, "1 MB"),
    ]:
        answer = await app.http.post("/message", content=body, headers={"Content-Type": "application/json"})
        assert answer.status_code == status and named in answer.json()["detail"], body[:60]
    assert await app.replies() == []


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
async def test_the_examples_in_the_manual(app, model, capsys):
    await app.start()
    model.script("Hello there.", "It streams.", "Hello, client.")
    page = (ROOT / "docs/http.md").read_text().replace("http://127.0.0.1:5000", app.url)
    printed = []
    for language, example in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if language == "sh":
            variables = app.variables | {"TOKEN": TOKEN}
            printed.append(await asyncio.to_thread(subprocess.check_output, example, shell=True, env=variables))
        else:
            await asyncio.to_thread(exec, example, {"token": TOKEN})
    assert json.loads(printed[0]) == {"response": "Hello there.", "thread_id": "main", "queued": False}
    assert b"event: reply" in printed[1] and capsys.readouterr().out == "Hello, client.\n"


async def test_odd_characters_stay_text(app):
    await (await app.start()).http.post("/message", content=rb'{"content": "a\u0000b \ud83d \"NEAR( * OR -x"}')
    assert await app.found('"NEAR( * OR') == ['ab ? "NEAR( * OR -x']


async def test_an_idempotency_key_is_one_turn_even_at_once_and_after_a_restart(app, model):
    def send(content="hi"):
        return app.http.post("/message", json={"content": content}, headers={"Idempotency-Key": "k"})

    model.script("first")
    await app.start()
    answers = await asyncio.gather(send(), send(), send())
    await app.restart()
    assert [answer.json()["response"] for answer in (*answers, await send())] == ["first"] * 4
    assert (await send("something else")).status_code == 409 and len(model.requests) == 1


async def test_a_turn_streams_its_text_and_its_tools(app, model):
    model.script(Call("recall", query="x"), "Nothing there.")
    answer = await (await app.start()).http.post(
        "/message", json={"content": "hi"}, headers={"Accept": "text/event-stream"}
    )
    frames = [frame.split("\n") for frame in answer.text.strip().split("\n\n")]
    seen = [(kind.removeprefix("event: "), json.loads(data.removeprefix("data: "))["text"]) for kind, data in frames]
    assert [kind for kind, _ in seen] == ["accepted", "thinking", "tool", "result", "thinking", "text", "text", "reply"]
    assert "".join(text for kind, text in seen if kind == "text") == seen[-1][1] == "Nothing there."


async def test_threads_are_listed_read_and_deleted(app, model):
    await (await app.start()).say("/help", "commands")
    await app.say("a passing remark", "work/q1")
    listed = [(thread["thread_id"], thread["title"]) for thread in await app.get("/threads")]
    assert listed == [("work/q1", "a passing remark"), ("commands", "/help")]
    messages = (await app.get("/threads/work/q1"))["messages"]
    assert [(m["role"], m["content"]) for m in messages] == [("user", "a passing remark"), ("assistant", "ok")]
    assert (await app.http.delete("/threads/work/q1")).json()["messages"] == []
    await app.say("which remark?", "work/q1")
    assert "passing" not in model.prompt()
