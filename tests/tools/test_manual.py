"""The manual's examples, run as they stand on its pages."""

import json
import re
import shlex
import sys

from agent.jobs import Jobs
from server import cli
from tests.kit.app import ROOT
from tests.kit.examples import examples
from tests.kit.mcp import MCP_SERVER
from tests.kit.model import Call
from tests.kit.services import Service, keyless, use
from tests.kit.standin import eventually
from tools.packs.integrations import service as integrations
from tools.projects import Project, parse


async def test_a_created_tool_and_a_file_of_the_owners(app, site):
    created, own = examples("code.md", "python")
    site.pages["/news"] = "Bridge reopens"
    await app.start(AGENT_AUTONOMY="autonomous", FETCH_ALLOWED_HOSTS=site.host)
    app.write(re.match(r"# ~/\.famulus/(\S+)", own)[1], own)
    assert float((await use(app, "free_gigabytes")).text) >= 0

    calls = re.search(r"# calls: (.*)", created)[1].split(", ")
    await use(app, "create_tool", name="note_headline", description="Note it", code=created, calls=calls)
    assert not (await use(app, "note_headline", url=f"{site.url}/news")).failed
    assert "Bridge reopens" in await app.say("/notes")


async def test_a_skill(app, model):
    app.write("skills/wine.md", *examples("skills.md", "markdown"))
    await (await app.start()).say("Which wine goes with trout?")
    assert "wine (Pair a wine with a dish)" in model.prompt() and "not the meat" in model.prompt()
    assert "Form of the answer: two bottles" in model.prompt()

    await app.say("/skill wine")
    assert not (await use(app, "recall", query="trout")).failed
    assert "not available" in (await use(app, "list_notes")).text


async def test_an_agent_file(app, model):
    app.write("agents/gardener.md", *examples("agents.md", "markdown"))
    app.write("workspace/garden.md", "Dahlias by the wall.")
    async with Service() as service:
        await app.start(**keyless(service), WEATHER_LOCATION="Porto")
        assert "plans the garden (supervised; schedules off)" in await app.say("/agents")
        await use(app, "enable_agent", agent="gardener", approved=True)
        model.script([Call("weather"), Call("read_file", path="garden.md")], "Cover the dahlias.")
        jobs = Jobs(app.assistant)
        await jobs.run_now((await jobs.named("agent:gardener:1")).id)
        assert "Cover the dahlias." in (await app.replies(at_least=2))[1]
    assert "every perennial" in model.prompt(0) and "If frost is forecast" in model.prompt(0)
    assert "Porto" in model.results()[0] and "Dahlias by the wall." in model.results()[1]


async def test_server_settings(app, tmp_path):
    """A stand-in takes the place of `npx`, and another that of the shop's host."""
    servers, served = examples("mcp.md", "json")
    (npx := tmp_path / "npx").write_text(f"#!{sys.executable} -S\n{MCP_SERVER}")
    npx.chmod(0o700)
    async with Service() as shop:
        app.write("mcp.json", servers.replace("https://shop.example", shop.url))
        app.write("config.yaml", *examples("mcp.md", "yaml"))
        await app.start(PATH=str(tmp_path), SHOP_TOKEN="shop-token-0123456789")
        told = json.loads((await use(app, "docs__look", approved=True)).text)
        assert told["arguments"] == json.loads(servers)["mcpServers"]["docs"]["args"]
        await use(app, "shop__look")
        assert (await eventually(lambda: shop.seen("POST /mcp")))[0].headers["Authorization"].endswith("0123456789")

    entry = json.loads(served)["mcpServers"]["famulus"]  # test_mcp.py runs this one
    assert (entry["command"], cli.parse(entry["args"]).module) == ("famulus", "mcp")


async def test_an_integration():
    names = {**vars(integrations)}
    exec(*examples("services.md", "python"), names)
    async with Service() as hunter:
        hunter.routes["GET /domain-search"] = {"data": "found"}
        service = integrations.Service(names["hunter"], integrations.Access(key="k", url=hunter.url))
        (search,) = names["hunter"].tools(service)
        assert await search("a.example") == {"data": "found"} and hunter.requests[0].headers["X-API-KEY"] == "k"
        await service.api.close()


def test_a_project():
    shop = Project("Shop", ("acme/shop",), "~/code/shop", "python3 -m pytest -q", ("api", "worker"), "production")
    assert parse(*examples("agents/devops.md", "markdown")) == ([shop], [])


async def test_all_that_the_features_page_offers_is_there(app):
    """Its slash commands, command lines, tools and variables. A row's first cell may name another product's."""
    page = (ROOT / "docs/features.md").read_text().partition("## Variables that are not read")[0]
    rows = [line.split(" | ") for line in page.splitlines() if line.startswith("| ")]
    offered = re.findall(r"`([^`]+)`", " ".join(row[1] for row in rows))
    await app.start()

    commands = set(re.findall(r'[`"]/(\w+)', page))
    assert len(commands) > 40 and not commands - set(app.assistant.registry.commands)
    for line in offered:
        if line.startswith("famulus ") and "…" not in line:
            cli.parse(shlex.split(re.sub(r"[\[\]]", "", line))[1:])
    defined = "".join(path.read_text() for floor in ("tools", "server") for path in (ROOT / floor).rglob("*.py"))
    assert not [name for name in offered if re.fullmatch(r"[a-z]+(_[a-z]+)+", name) and f"def {name}(" not in defined]
    variables = set(re.findall(r"\b[A-Z]+(?:_[A-Z]+)+\b", " ".join(offered)))
    assert not variables - {"FAMULUS_HOME"} - set(re.findall(r"\w+", (ROOT / "config.yaml").read_text()))
