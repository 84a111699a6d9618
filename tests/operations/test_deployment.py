import asyncio
import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess

import httpx
import pytest
import trustme

from server import lock
from server.api import guard
from tests.kit.app import MODEL_KEY, ROOT
from tests.kit.model import Deltas
from tests.kit.standin import eventually


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"needs {name}")


@pytest.mark.slow
async def test_the_unit_is_valid_and_its_command_serves_this_home(process, tmp_path):
    analyze, home = program("systemd-analyze"), tmp_path / "100% my home"
    process.variables |= {"HOME": str(tmp_path), "FAMULUS_HOME": str(home)}
    status, output, _ = await process.run("service", "install")
    unit = tmp_path / ".config/systemd/user/famulus.service"
    assert status == 0 and "OPENAI_API_KEY" in output and MODEL_KEY not in unit.read_text()
    scratch = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    verdict = subprocess.run([analyze, "verify", unit], env=scratch, capture_output=True, text=True)
    assert verdict.returncode == 0 and "famulus" not in verdict.stderr

    def values(name):
        return [shlex.split(line.replace("%%", "%")) for line in re.findall(f"(?m)^{name}=(.*)", unit.read_text())]

    variables = process.variables | dict(pair.split("=", 1) for (pair,) in values("Environment"))
    process.process = await asyncio.create_subprocess_exec(*values("ExecStart")[0], "0", env=variables, cwd=tmp_path)
    process.http.base_url = await eventually(lambda: lock.holder_address(home), 60)
    assert await process.say("hi") == "ok"
    process.process.terminate()
    assert await process.process.wait() == 0

    unit.write_text("[Service]\n")
    assert (await process.run("service", "install"))[0] != 0 and unit.read_text() == "[Service]\n"


@pytest.fixture
async def proxied(app, tmp_path):
    nginx, authority = program("nginx"), trustme.CA()
    await app.start()
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "pem")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    example = (ROOT / "deploy/nginx.conf").read_text().replace("listen 443", f"listen 127.0.0.1:{port}")
    example = re.sub(r"/etc/ssl/[^;]+", str(tmp_path / "pem"), example).replace("http://127.0.0.1:5000", app.url)
    folders = "".join(f"{name}_temp_path {name};" for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders}\n{example} }}"
    )
    server = await asyncio.create_subprocess_exec(nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr")
    try:
        await eventually((tmp_path / "pid").exists)
        authority.configure_trust(trust := ssl.create_default_context())
        options = {"verify": trust, "headers": app.http.headers, "trust_env": False, "timeout": 60}
        async with httpx.AsyncClient(base_url=f"https://127.0.0.1:{port}", **options) as client:
            yield client
    finally:
        server.kill()
        await server.wait()


async def test_the_nginx_example_streams_and_takes_the_largest_message(proxied, model):
    assert (await proxied.get("/threads/main", headers={"Authorization": ""})).status_code == 401
    for path, (most, _) in {"/message": guard.BOUND, **guard.WIDER_BOUNDS}.items():
        body = b'{"content": "/help", "thread_id": "big", "files": []}'.ljust(most)
        assert "nginx" not in (await proxied.post(path, content=body)).text
    model.script(Deltas([{"content": "The first words of an answer that never ends. "}], then="hang"))
    streaming = {"json": {"content": "hi"}, "headers": {"Accept": "text/event-stream"}}
    async with asyncio.timeout(30), proxied.stream("POST", "/message", **streaming) as response:
        assert await anext(line async for line in response.aiter_lines() if "The first" in line)
