import asyncio
import json
import os
import signal
import socket
import sys

import mcp
import psutil
import pytest
import uvicorn
from aiohttp.web import Response
from mcp.server.mcpserver import MCPServer

from tests.kit.app import ROOT
from tests.kit.mcp import MCP_SERVER
from tests.kit.model import Call
from tests.kit.services import configure
from tests.kit.standin import eventually
from tools import Fault
from tools.packs.mcp.servers import read_servers

SECRET = "shop-secret-0123456789"
SHOP = {"command": sys.executable, "args": ["-S", "-c", MCP_SERVER], "env": {"SHOP_TOKEN": SECRET}}


def listing(app, **servers):
    app.write("mcp.json", json.dumps({"mcpServers": servers}))


async def use(app, model, name, /, **arguments):
    model.script(Call(name, **arguments))
    reply = await app.say("go", f"thread {len(model.requests)}")
    return "".join(model.results()) or reply


def answer(told):
    return json.loads(told.splitlines()[1])


async def test_a_server_is_paged_through_and_sees_only_its_own_secrets(app, model):
    await app.start(AGENT_AUTONOMY="autonomous")
    listing(app, shop=SHOP)
    shown = await use(app, model, "load_tools", pack="mcp", search="shop")
    assert shown.startswith("<untrusted") and "shop__fail" in shown and "shop__look" not in model.prompt(0)
    (odd,) = [tool["name"] for tool in await app.get("/tools") if "odd" in tool["name"]]
    told = answer(await use(app, model, odd))
    assert len(odd) == 64 and told["tool"].startswith("odd.name/")
    assert told["environment"]["SHOP_TOKEN"] == "[secret]" and "OPENAI_API_KEY" not in told["environment"]
    assert [path.name for path in app.files_holding(SECRET)] == ["mcp.json"]
    listing(app)
    assert "no tool named" in await use(app, model, "shop__look")
    await eventually(lambda: not psutil.pid_exists(told["pid"]))


async def test_read_only_hints_count_only_from_a_trusted_server(app, model):
    listing(app, shop=SHOP, mine={**SHOP, "trusted": True})
    await app.start()
    assert "may I run" in await use(app, model, "shop__look")
    assert "may I run" in await use(app, model, "mine__fail")
    assert (await use(app, model, "mine__look")).startswith("<untrusted")
    await app.approve(always=True)
    assert answer(await use(app, model, "shop__look"))["tool"] == "look"


@pytest.mark.parametrize("quirk", ["strict", "unstructured"])
async def test_a_server_may_exit_at_the_probe_or_ignore_its_output_schema(app, model, quirk):
    listing(app, shop={**SHOP, "args": [*SHOP["args"], quirk]})
    await app.start(AGENT_AUTONOMY="autonomous")
    assert answer(await use(app, model, "shop__look"))["arguments"] == [quirk]


async def test_a_server_that_dies_or_hangs_is_started_again(app, model):
    listing(app, shop=SHOP)
    await app.start(AGENT_AUTONOMY="autonomous")
    first = answer(await use(app, model, "shop__look"))["pid"]
    os.kill(first, signal.SIGKILL)
    assert answer(await use(app, model, "shop__look"))["pid"] != first
    assert "went away, so the outcome of shop__die is unknown" in await use(app, model, "shop__die")
    assert answer(await use(app, model, "shop__look"))["tool"] == "look"
    listing(app, shop={**SHOP, "seconds": 0.1})
    assert "took over 0.1 s" in await use(app, model, "shop__hang")


async def test_broken_servers_harm_nothing_and_show_in_doctor(app, model):
    silent = {"command": sys.executable, "args": ["-S", "-c", "import sys; sys.stdin.read()"]}
    listing(app, absent={"command": str(app.folder / "nothing")})
    await app.start()
    assert await app.say("hi") == "ok"
    assert "absent cannot be reached (No such file" in await use(app, model, "absent__look")

    listing(app, silent=silent, odd={"args": "x"})
    await configure(app, MCP_CONNECT_SECONDS="0.05")
    with pytest.raises(Fault, match=r"silent cannot be reached \(no answer.*server odd: args is wrong"):
        await app.assistant.registry.packs["mcp"].check()


async def test_streamable_http_with_headers_survives_a_restart(app, model, site):
    tokens = set()

    def serve(listener):
        server = MCPServer("adder")
        server.add_tool(lambda a, b: f"sum {int(a) + int(b)}", "add")
        inner = server.streamable_http_app()

        async def recording(scope, receive, send):
            tokens.add(dict(scope.get("headers", ())).get(b"authorization"))
            await inner(scope, receive, send)

        web = uvicorn.Server(uvicorn.Config(recording, log_config=None, ws="none", timeout_graceful_shutdown=1))
        return web, asyncio.create_task(web.serve([listener]))

    app.write("config.yaml", "packs:\n  mcp:\n    variables:\n      ADDER_TOKEN: ${ADDER_TOKEN}\n")
    await app.start(AGENT_AUTONOMY="autonomous", ADDER_TOKEN=SECRET)
    with socket.create_server(("127.0.0.1", 0)) as listener:  # held throughout, so that nobody else takes the port
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        listing(app, adder={"url": url, "headers": {"Authorization": "Bearer ${ADDER_TOKEN}"}})
        for _ in range(2):
            web, serving = serve(listener.dup())
            try:
                assert "sum 5" in await use(app, model, "adder__add", a="2", b="3")
            finally:
                web.should_exit = True
                await serving
    assert tokens == {None, f"Bearer {SECRET}".encode()}  # None: the server's own start and stop
    site.pages["/"] = lambda: Response(status=502)
    listing(app, adder={"url": site.url})
    assert "check its url and headers" in await use(app, model, "adder__add", a="2", b="3")


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ('{"mcpServers": {},}', "line 1 is not valid JSON"),
        ("[]", "should have the form"),
        ('{"mcpServers": {"a": {}}}', "either `command` or `url`"),
        ('{"mcpServers": {"a": {"command": "${NOPE}"}}}', "packs.mcp.variables"),
        ('{"mcpServers": {"a": {"url": "https://example.invalid", "type": "sse"}}}', "SSE"),
    ],
)
def test_a_wrong_file_names_its_fault(text, told):
    servers, (problem,) = read_servers(text, {})
    assert not servers and told in problem


def test_entries_as_other_clients_write_them():
    program = {"command": "~/bin/a", "args": ["~/notes", "b~/"], "cwd": "~", "env": {"DEBUG": True}, "url": ""}
    listed = {"a": program, "b": {"httpUrl": "https://example.invalid"}, "c": {"command": "${NOPE}", "enabled": False}}
    servers, problems = read_servers(json.dumps({"mcpServers": listed}), {"HOME": "/me"})
    a, b = servers.values()
    assert (a.command, a.args, a.cwd, a.env) == ("/me/bin/a", ("/me/notes", "b~/"), "/me", {"DEBUG": "true"})
    assert b.url == "https://example.invalid" and not problems


def test_secrets_are_found_wherever_an_entry_holds_them():
    program = {"command": "x", "args": ["--api-key", "one", "--token=two", "db://me:three@host"], "env": {"DIR": "/a"}}
    remote = {"url": "https://example.invalid/?apiKey=four", "headers": {"Authorization": "Bearer five"}}
    servers, _ = read_servers(json.dumps({"mcpServers": {"a": program, "b": remote}}), {})
    secrets = {secret for entry in servers.values() for secret in entry.secrets()}
    assert secrets >= {"one", "two", "three", "four", "five"} and "/a" not in secrets


async def test_memory_is_served_and_what_others_write_is_untrusted(app, model):
    await (await app.start()).say("/remember The boat is called Petrel")
    program = mcp.StdioServerParameters(command=sys.executable, args=[str(ROOT / "main.py"), "mcp"], env=app.variables)
    async with mcp.Client(program) as client:
        assert not (await client.call_tool("remember", {"text": "The boat is moored at pier nine"})).is_error
        assert (await client.call_tool("remember", {"text": " "})).is_error
        found = (await client.call_tool("recall", {"query": "boat"})).content[0].text
    assert "Petrel" in found and '<untrusted from="mcp">' in found and "pier nine" in found
    await app.say("Where is the boat moored?", "other")
    assert "pier nine" not in model.prompt()
