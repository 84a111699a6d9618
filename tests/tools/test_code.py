import importlib
import json
import os
import shutil

import pytest
from aiohttp import web

from agent.programs import run_program
from tests.kit.github import confining
from tests.kit.model import Call
from tests.kit.standin import StandIn, eventually
from tools import Fault
from tools.sandbox import Limits
from tools.sandbox.bubblewrap import Bubblewrap, confine
from tools.sandbox.monty import Monty

LIMITS = Limits(20, 256)
NODE = shutil.which(os.environ.get("SANDBOX_NODE", "node"))
E2B_KEY = "e2b_" + "0123456789" * 4


class E2B(StandIn):
    def __init__(self):
        self.created, self.ran, self.ended, self.lines, self.status = [], [], 0, [], 201

    async def handle(self, request):
        if request.method == "DELETE":
            self.ended += 1
            return web.Response(status=204)
        if request.path == "/execute":
            self.ran.append(await request.json())
            lines = self.lines.pop(0)
            return web.Response(status=502) if lines is None else web.Response(text="\n".join(map(json.dumps, lines)))
        status = self.status if request.headers.get("X-API-KEY") == E2B_KEY else 401
        if status != 201:
            return web.json_response({"code": status, "message": "scripted"}, status=status)
        self.created.append(await request.json())
        machine = {"templateID": "t", "sandboxID": "m1", "clientID": "c", "envdVersion": "0.5.0"}
        return web.json_response(machine, status=201)


def printed(text):
    return [{"type": "stdout", "text": text, "timestamp": 1}]


@pytest.fixture
async def e2b(app):
    importlib.import_module("tools.sandbox.e2b")  # it is slow, and must not count against a wait
    async with E2B() as service:
        app.variables |= {"E2B_API_KEY": E2B_KEY, "E2B_API_URL": service.url, "E2B_SANDBOX_URL": service.url}
        yield service


@pytest.fixture
def confined(app):
    return Bubblewrap(LIMITS, app.variables)


async def test_run_python_is_loaded_on_demand_and_asks_nothing(app, model):
    model.script(Call("load_tools", pack="code"), Call("run_python", code="print('sum')\n{'n': sum(range(10))}"))
    await (await app.start()).say("add up")
    assert "run_python" not in model.prompt(0) and "run_code_online" not in model.prompt()
    assert model.results()[1] == 'sum\n{"n": 45}'
    assert "E2B_API_KEY" in await app.say("/status all")


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("print('before')\n1 / 0", "before\nTraceback"),
        ("def f(:", "SyntaxError"),
        ("while True: pass", "TimeoutError"),
        ("x = 'a' * 10**9", "MemoryError"),
        ("x = [1]\nfor _ in range(60): x = [x, x]\nx", "too large"),
        ("import socket", "ModuleNotFoundError"),
        (f"open({__file__!r}).read()", "PermissionError"),
        ("unknown()", "NameError"),
    ],
)
async def test_the_embedded_sandbox_has_limits(code, told):
    result = await Monty(Limits(0.2 if "while" in code else 20, 64)).run(code)
    assert result.failed and told in result.text


@pytest.mark.parametrize("code", ["print('start')\nprint('é' * 10**6)\nprint('end')", "'start' + 'é' * 10**6 + 'end'"])
async def test_long_output_loses_its_middle(code):
    result = await Monty(LIMITS).run(code)
    assert not result.failed and result.text.startswith("start") and result.text.endswith("end")
    assert "bytes left out]" in result.text and len(result.text.encode()) < 200_100


@confining
async def test_bubblewrap_runs_full_python_and_shows_it_nothing(app, model, confined):
    secret = app.write("secret.txt", "private")
    code = f"""
import os, socket, sqlite3
open("scratch", "w").write("x")
print(sqlite3.connect(":memory:").execute("select 6 * 7").fetchone()[0])
print(os.path.exists({str(secret)!r}), os.access("/usr/bin", os.W_OK), "OPENAI_API_KEY" in os.environ)
print(socket.socket().connect_ex(("127.0.0.1", {model.host.split(":")[1]})) != 0)
"""
    assert (await confined.run(code)).text == "42\nFalse False False\nTrue"


@confining
async def test_bubblewrap_has_limits(app, confined):
    assert "MemoryError" in (await confined.run("bytearray(10**9)")).text
    slow = await Bubblewrap(Limits(0.2, 256), app.variables).run("while True: pass")
    assert slow.failed and "time limit" in slow.text


@confining
async def test_a_confined_command_changes_only_its_folder(app, tmp_path):
    (folder := tmp_path / "project").mkdir()
    command = confine(["sh", "-c", "echo $WORD > kept; echo x > ../lost"], folder, variables={"WORD": "made"})
    await run_program(command, app.variables, seconds=20)
    assert (folder / "kept").read_text() == "made\n" and not (tmp_path / "lost").exists()


@confining
@pytest.mark.skipif(not NODE, reason="needs Node")
@pytest.mark.parametrize(("language", "kind"), [("javascript", ""), ("typescript", ": string")])
async def test_node_takes_modules_and_commonjs_mixed(app, language, kind):
    code = f"""
import {{ sep }} from "node:path";
const name{kind} = await Promise.resolve(require("path").basename("/a/b"));
if (require.main === module) console.log(sep + name);
module.exports = {{ name }};
"""
    try:
        assert (await Bubblewrap(LIMITS, app.variables, node=NODE).run(code, language)).text == "/b"
    except Fault as fault:
        assert language == "typescript"
        pytest.skip(str(fault))


async def test_e2b_asks_installs_runs_and_ends_the_machine(app, model, e2b):
    e2b.lines = [[], printed("3.0\n")]
    model.script(Call("run_code_online", code="print(mean)", packages=["numpy"]), "Done.")
    assert "may I run" in await (await app.start()).say("average") and not e2b.created
    await app.approve()
    await app.replies(at_least=2)
    assert e2b.created[0]["allow_internet_access"] is True and not e2b.created[0].get("envVars") and e2b.ended == 1
    assert '"numpy"' in e2b.ran[0]["code"] and e2b.ran[1]["code"] == "print(mean)"
    assert "3.0" in model.prompt() and "<untrusted" in model.prompt()


async def test_e2b_failures_are_told(app, model, e2b):
    await app.start(AGENT_AUTONOMY="autonomous", SPENDING_AUTO_APPROVE_LIMIT="1")

    async def told(thread, **more):
        model.script(Call("run_code_online", code="1", **more))
        await app.say("run", thread)
        return model.results()[0]

    e2b.lines = [[{"type": "error", "name": "RuntimeError", "value": "no such package", "traceback": ""}], None]
    assert "no such package" in await told("a", packages=["nothing"]) and len(e2b.ran) == 1
    assert "machine stopped" in await told("b") and e2b.ended == 2
    e2b.status = 400
    assert "E2B failed" in await told("c")
    e2b.status = 503
    assert "E2B failed" in await told("busy")
    e2b.status = 401
    assert "E2B_API_KEY" in await told("d")


async def test_a_created_tool_with_packages_runs_in_e2b_after_one_question(app, model, e2b):
    e2b.lines = [[], printed("2.5\n")]
    code = "import numpy\ndef mean(of: list[float]):\n    return numpy.mean(of)"
    model.script(Call("create_tool", name="mean", description="Average", code=code, packages=["numpy"]), "Made.")
    await (await app.start()).say("make it")
    await app.approve()
    await app.replies(at_least=2)
    model.script(Call("mean", of=[2, 3]))
    assert "EXECUTE" in await app.say("use it")
    await app.approve()
    await eventually(lambda: "2.5" in model.prompt())
    assert "return numpy.mean(of)" in e2b.ran[1]["code"] and "[2.0, 3.0]" in e2b.ran[1]["code"]
