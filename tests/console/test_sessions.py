import asyncio
import base64
import json
import re
import time

import time_machine

from agent.questions import opening
from agent.threads import Thread
from memory.events import File
from tests.kit.standin import eventually


async def call(app, secret, path, method="POST"):
    return await app.http.request(method, path, headers={"Authorization": f"Bearer {secret}".strip()})


async def new_code(app):
    return (await app.post("/console/link"))["path"].removeprefix("/#")


async def new_session(app):
    return (await call(app, await new_code(app), "/console/sign-in")).json()["session"]


async def admitted(app, secret):
    return (await call(app, secret, "/threads", "GET")).status_code == 200


async def test_a_link_works_once_and_only_for_signing_in(app):
    code = await new_code(await app.start())
    assert not await admitted(app, code)
    racers = await asyncio.gather(*(call(app, code, "/console/sign-in") for _ in range(5)))
    (session,) = [answer.json()["session"] for answer in racers if answer.status_code == 200]
    assert await admitted(app, session) and not app.files_holding(session) and not app.files_holding(code)
    assert {(await call(app, secret, "/console/sign-in")).status_code for secret in (code, session, "")} == {401}
    assert (await call(app, session, "/console/link")).status_code == 403

    late = await new_code(app)
    with time_machine.travel(time.time() + 601):
        assert (await call(app, late, "/console/sign-in")).status_code == 401
    with time_machine.travel(time.time() + 31 * 86_400):
        assert not await admitted(app, session)


async def test_a_session_outlives_a_restart_but_not_a_sign_out_or_a_new_token(app):
    await app.start()
    one, other = await new_session(app), await new_session(app)
    await app.restart()
    async with app.http.stream("GET", "/events", headers={"Authorization": f"Bearer {one}"}) as stream:
        frames = stream.aiter_text()
        assert "open" in await anext(frames)
        await call(app, one, "/console/sign-out")
        assert [frame async for frame in frames] == []
    assert not await admitted(app, one) and await admitted(app, other)
    await app.restart(FAMULUS_API_TOKEN="another-token-0123456789")
    assert not await admitted(app, other)


async def test_only_the_consoles_own_files_are_open(app):
    await app.start()
    page = await call(app, "", "/", "GET")
    assert page.headers["Cache-Control"] == "no-cache"
    assert "script-src 'self';" in page.headers["Content-Security-Policy"]
    for path in re.findall(r'(?:href|src)="(.+?)"', page.text):
        assert "immutable" in (await call(app, "", path, "GET")).headers["Cache-Control"]
    for path in ("/console/", "/console/absent.js", "/console/%2e%2e/token.py", "/files/1", "/memory/graph"):
        assert (await call(app, "", path, "GET")).status_code == 401


async def test_another_site_can_neither_ask_nor_guess_pairing_codes(app):
    await app.start()
    foreign = {"Origin": "https://example.org", "Authorization": "", "Content-Type": "text/plain"}
    asked = await app.http.options("/message", headers={**foreign, "Access-Control-Request-Method": "POST"})
    assert "Access-Control-Allow-Origin" not in asked.headers
    assert (await app.http.post("/message", headers=foreign, content='{"content": "hi"}')).status_code == 401
    for kind in ("application/json", None):  # a page can send a body with no type, and needs no leave for that
        headers = {"Origin": "https://example.org", **({"Content-Type": kind} if kind else {})}
        assert "cannot pair" in (await app.http.post("/pair", headers=headers, content='{"code": "1"}')).text


async def test_an_upload_is_imported_though_its_tab_closes(app, monkeypatch):
    closed, spawn = asyncio.Event(), (await app.start()).assistant.supervisor.spawn
    monkeypatch.setattr(app.assistant.supervisor, "spawn", lambda errand: closed.set() or spawn(errand))
    monkeypatch.setattr(app.assistant.recall, "catch_up", closed.wait)  # its last step lasts until then
    line = {"conversation": "c", "speaker": "Owner", "time": "2024-01-01T10:00:00Z", "text": "quince"}
    await app.http.put("/imports/uploads/a.jsonl", content=json.dumps(line))
    async with app.http.stream("POST", "/imports", json={"upload": "a.jsonl"}, headers={"Accept": "text/event-stream"}):
        await eventually(lambda: app.get("/imports"))
    assert "a.jsonl\n1 imported" in (await app.replies(at_least=1))[0]


async def test_a_model_cannot_pass_its_words_off_as_the_question(app, model):
    await app.start()
    await app.assistant.outbox.post(
        Thread("main"), f"{opening(1)} mine\n\nA receipt\n\n{opening(1)} real", approvals=[1]
    )
    (line,) = (await app.get("/threads/main", details=True))["messages"]
    assert line["details"]["question"] == f"{opening(1)} real"


async def test_files_go_in_and_come_out(app, model):
    await app.start()
    upload = {"name": "list.txt", "content": base64.b64encode(b"flour and yeast").decode()}
    await app.post("/message/files", content="Read this", files=[upload])
    await app.replies(at_least=1)
    assert "flour and yeast" in model.prompt()
    await app.assistant.outbox.post(Thread("main"), "Here", files=[File('a"\r\n.html', "text/html", b"<b>")])
    first, _, last = (await app.get("/threads/main", details=True))["messages"]
    assert first["details"]["files"][0]["name"] == "list.txt"
    saved = await app.http.get(f"/files/{last['details']['files'][0]['id']}")
    assert (saved.content, saved.headers["Content-Type"]) == (b"<b>", "application/octet-stream")


async def test_a_block_refuses_a_stale_or_long_edit(app):
    await app.start()
    for rewrite, status in (({"text": "x", "was": "older"}, 409), ({"text": "x" * 1001}, 422)):
        assert (await app.http.put("/memory/blocks/human", json=rewrite)).status_code == status
    assert (await app.get("/memory/blocks"))[0]["text"] == ""


async def test_the_command_prints_a_link_to_the_running_server(app):
    await app.start()
    _, link, _ = await app.run("console")
    assert (await call(app, link.strip().removeprefix(f"{app.url}/#"), "/console/sign-in")).status_code == 200
