import base64
import time

import pytest
import time_machine

from agent.threads import Thread
from memory.events import File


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
    session = (await call(app, code, "/console/sign-in")).json()["session"]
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
    await call(app, one, "/console/sign-out")
    assert not await admitted(app, one) and await admitted(app, other)
    await app.restart(FAMULUS_API_TOKEN="another-token-0123456789")
    assert not await admitted(app, other)


async def test_only_the_consoles_own_files_are_open(app):
    await app.start()
    for path in ("/", "/console/main.js"):
        assert "script-src 'self';" in (await call(app, "", path, "GET")).headers["Content-Security-Policy"]
    for path in ("/console/", "/console/absent.js", "/console/%2e%2e/token.py", "/files/1", "/memory/graph"):
        assert (await call(app, "", path, "GET")).status_code == 401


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


@pytest.mark.parametrize(("rewrite", "status"), [({"text": "x", "was": "older"}, 409), ({"text": "x" * 1001}, 422)])
async def test_a_block_refuses_a_stale_or_long_edit(app, rewrite, status):
    await app.start()
    assert (await app.http.put("/memory/blocks/human", json=rewrite)).status_code == status
    assert (await app.get("/memory/blocks"))[0]["text"] == ""


async def test_the_command_prints_a_link_to_the_running_server(app):
    await app.start()
    _, link, _ = await app.run("console")
    assert (await call(app, link.strip().removeprefix(f"{app.url}/#"), "/console/sign-in")).status_code == 200
