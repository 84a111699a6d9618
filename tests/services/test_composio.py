import pytest

from tests.kit.model import Call
from tests.kit.services import Answers, use

API = "/api/v3.1"
TAGS = {"SLACK_LIST": ["readOnlyHint"], "SLACK_SEND": None, "SLACK_DELETE_FILE": [], "SLACK_WIPE": ["destructiveHint"]}
TOOLS = [
    {"slug": slug, "description": "Does it.", "tags": tags, "version": "20261201_00", "input_parameters": {}}
    for slug, tags in TAGS.items()
]


def paged(items):
    def page(request):
        start = int(request.query.get("cursor", 0))
        return {"items": items[start : start + 3], "next_cursor": str(start + 3) if items[start + 3 :] else None}

    return page


@pytest.fixture
async def composio(app, service):
    service.routes |= {f"GET {API}/tools": paged(TOOLS), f"GET {API}/connected_accounts": paged([])}
    await app.start(COMPOSIO_API_KEY="composio-key-123", COMPOSIO_BASE_URL=service.url, COMPOSIO_USER_ID="me")
    return service


async def test_find_connect_and_disconnect(app, model, composio):
    composio.routes |= {
        f"GET {API}/toolkits": paged([{"slug": "slack", "name": "Slack", "meta": {"description": "Team chat"}}]),
        f"GET {API}/auth_configs": paged([]),
        f"POST {API}/auth_configs": {"auth_config": {"id": "ac_1"}},
        f"POST {API}/connected_accounts/link": {"redirect_url": "https://connect.example/link/lk_1"},
        f"DELETE {API}/connected_accounts/ca_1": {"success": True},
    }
    model.script(Call("find_apps", search="chat"), Call("connect_app", app="Slack"))
    await app.say("Connect to Slack")
    assert "slack: Team chat" in model.results()[0] and not composio.seen(f"POST {API}/auth_configs")
    await app.approve()
    assert "https://connect.example/link/lk_1" in "".join(await app.replies(at_least=2))
    assert composio.requests[-1].body == {"auth_config_id": "ac_1", "user_id": "me"}
    assert composio.requests[-1].headers["x-api-key"] == "composio-key-123"

    account = {"id": "ca_1", "toolkit": {"slug": "slack"}, "status": "ACTIVE", "state": {"token": "xoxb"}}
    composio.routes[f"GET {API}/connected_accounts"] = paged(
        [account, {**account, "id": "2", "toolkit": {"slug": "gmail"}}]
    )
    await use(app, "enable_app_tools", approved=True, app="slack", tools=["slack_list"])
    assert (await use(app, "list_connected_apps")).text == "slack: ACTIVE\ngmail: ACTIVE\nEnabled tools: SLACK_LIST"
    assert "already" in (await use(app, "connect_app", approved=True, app="slack")).text
    assert "Name an app" in (await use(app, "disconnect_app", approved=True, app=" ")).text
    assert "1 connection(s) to slack and 1 tool" in (await use(app, "disconnect_app", approved=True, app="slack")).text
    assert "no tool named" in (await use(app, "SLACK_LIST")).text


async def test_enabled_tools_outlast_a_restart_with_the_risk_of_their_tags(app, composio):
    assert "no tool named" in (await use(app, "SLACK_LIST")).text
    assert (
        "no tool SLACK_NO" in (await use(app, "enable_app_tools", approved=True, app="slack", tools=["SLACK_NO"])).text
    )
    assert (await use(app, "enable_app_tools", app="slack")).approval
    assert "Enabled 4" in (await use(app, "enable_app_tools", approved=True, app="slack")).text
    await app.restart()
    risks = [(await app.assistant.registry.find(slug))[1].risk for slug in TAGS]
    assert risks == ["READ", "WRITE_HIGH", "DESTRUCTIVE", "DESTRUCTIVE"]
    assert (await use(app, "load_tools", pack="composio", search="SLACK_SEND")).untrusted

    outcomes = [{"successful": True, "data": {"rooms": 2}}, {"successful": False, "error": "not connected"}, 401]
    composio.routes[f"POST {API}/tools/execute/SLACK_LIST"] = Answers(outcomes)
    result = await use(app, "SLACK_LIST", limit=2)
    assert (result.text, result.untrusted) == ('{"rooms":2}', True)
    assert composio.requests[-1].body == {"arguments": {"limit": 2}, "user_id": "me", "version": "20261201_00"}
    assert "SLACK_LIST failed: not connected" in (await use(app, "SLACK_LIST")).text
    assert "check COMPOSIO_API_KEY" in (await use(app, "SLACK_LIST")).text
    assert (await use(app, "SLACK_SEND")).approval
    assert not (await use(app, "SLACK_LIST", tainted=True)).approval
    asked = (await use(app, "SLACK_LIST", tainted=True, query="x")).approval
    await app.post(f"/approvals/{asked}", approve=True, always=True)
    assert not (await use(app, "SLACK_LIST", tainted=True, query="y")).approval
    assert "Disabled 4" in (await use(app, "disable_app_tools", app="slack")).text
