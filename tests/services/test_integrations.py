import base64
import json

import pytest

from tests.kit.services import Answers, spent, use
from tools import Fault

KEY = "integration-key-123"
KEYED = [
    "PEOPLEDATALABS",
    "VOILANORBERT",
    "HUNTER",
    "HAPPENSTANCE",
    "EXA",
    "RUNWAY",
    "ELEVENLABS",
    "VIDEODB",
    "GODADDY",
    "PRINTFUL",
]
BEARER = ("Authorization", f"Bearer {KEY}")
AUTH = {
    "peopledatalabs": ("X-Api-Key", KEY),
    "voilanorbert": ("Authorization", "Basic " + base64.b64encode(f"famulus:{KEY}".encode()).decode()),
    "hunter": ("X-API-KEY", KEY),
    "exa": ("x-api-key", KEY),
    "elevenlabs": ("xi-api-key", KEY),
    "videodb": ("x-access-token", KEY),
    "godaddy": ("Authorization", f"sso-key {KEY}:{KEY}"),
    "shopify": ("X-Shopify-Access-Token", KEY),
}
GRAPHQL = "POST /admin/api/2026-10/graphql.json"
MADE = Answers([{"status": "THROTTLED"}, {"status": "SUCCEEDED", "output": ["https://cdn.example/made"]}])

# A tool and its arguments; its first request, with part of what that carries; the answer; part of the result.
# fmt: off
CALLS = [
    ("peopledatalabs_enrich", {"email": "a+b@c.example"}, "GET /person/enrich", {"email": "a+b@c.example"},
     {"likelihood": 9, "data": {"job_title": "baker"}}, "baker"),
    ("voilanorbert_find_email", {"name": "A B", "domain": "c.example"}, "POST /search/name", {"name": "A B"},
     {"id": 7, "searching": True}, "a@c.example"),
    ("hunter_domain_search", {"domain": "c.example", "offset": 10}, "GET /domain-search", {"offset": "10"},
     {"data": {"emails": [{"value": "a@c.example"}]}}, "a@c.example"),
    ("hunter_find_email", {"domain": "c.example", "first_name": "A", "last_name": "B"}, "GET /email-finder",
     {"last_name": "B"}, {"data": {"email": "a@c.example"}}, "a@c.example"),
    ("hunter_verify_email", {"email": "a@c.example"}, "GET /email-verifier", {"email": "a@c.example"},
     Answers([202, {"data": {"status": "valid"}}]), "valid"),
    ("happenstance_search", {"text": "bakers"}, "POST /search", {"text": "bakers", "include_my_connections": True},
     {"id": "s1"}, "A baker"),
    ("exa_search", {"query": "rye"}, "POST /search", {"query": "rye"}, {"results": [{"text": "Rye is"}]}, "Rye is"),
    ("exa_contents", {"url": "https://c.example"}, "POST /contents", {"urls": ["https://c.example"]},
     {"results": [{"text": "Whole page"}]}, "Whole page"),
    ("exa_answer", {"query": "rye?"}, "POST /answer", {"query": "rye?"}, {"answer": "A grain"}, "A grain"),
    ("x_search_posts", {"query": "#rye", "next_token": "n1"}, "GET /tweets/search/recent",
     {"query": "#rye", "next_token": "n1"}, {"data": [], "meta": {"next_token": "n2"}}, "n2"),
    ("x_read_post", {"id": "20"}, "GET /tweets/20", {}, {"data": {"text": "hello"}}, "hello"),
    ("github_find_repositories", {"query": "rye", "page": 2}, "GET /search/repositories", {"q": "rye", "page": "2"},
     {"total_count": 11, "items": [{"full_name": "o/rye"}]}, "o/rye"),
    ("github_repository_issues", {"repository": "o/r"}, "GET /repos/o/r/issues", {"state": "open"},
     [{"number": 1, "pull_request": {}}, {"number": 2}], '[{"number":2}]'),
    ("github_file_issue", {"repository": "o/r", "title": "Bug"}, "POST /repos/o/r/issues", {"title": "Bug"},
     {"html_url": "https://git.example/3"}, "git.example/3"),
    ("runway_make_video", {"prompt": "Waves"}, "POST /text_to_video", {"promptText": "Waves", "duration": 5},
     {"id": "t1"}, "cdn.example/made"),
    ("runway_make_image", {"prompt": "Waves"}, "POST /text_to_image", {"promptText": "Waves"}, {"id": "t1"}, "made"),
    ("elevenlabs_voices", {"next_page_token": "p2"}, "GET /v2/voices", {"next_page_token": "p2"},
     {"voices": [{"voice_id": "v1"}]}, "v1"),
    ("elevenlabs_speak", {"text": "Hi", "voice_id": "v1"}, "POST /v1/text-to-speech/v1", {"text": "Hi"},
     b"ID3", "attached"),
    ("videodb_upload", {"url": "https://c.example/v"}, "POST /collection/default/upload",
     {"url": "https://c.example/v"},
     lambda seen: {"status": "processing", "data": {"output_url": f"http://{seen.headers['Host']}/out"}}, "m-1"),
    ("videodb_search", {"query": "rye"}, "POST /collection/default/search/v2", {"query": "rye"},
     {"success": True, "data": {"results": ["at 0:42"]}}, "0:42"),
    ("godaddy_check_domain", {"domain": "c.example"}, "GET /domains/available", {"domain": "c.example"},
     {"available": False}, '"available":false'),
    ("godaddy_domains", {"after": "b.example"}, "GET /domains", {"marker": "b.example"},
     [{"domain": "c.example"}], "c.example"),
    ("shopify_products", {"search": '"} mutation'}, GRAPHQL, {"variables": {"search": '"} mutation'}},
     {"data": {"products": {"nodes": [{"title": "Mug"}]}}}, "Mug"),
    ("shopify_orders", {"after": "c1"}, GRAPHQL, {"variables": {"after": "c1"}},
     {"data": {"orders": {"pageInfo": {"endCursor": "c2"}}}}, "c2"),
    ("printful_products", {"offset": 20}, "GET /store/products", {"offset": "20"},
     {"result": [{"name": "Mug"}], "paging": {"total": 21}}, "21"),
    ("printful_products", {"product": 4}, "GET /store/products/4", {},
     {"result": {"sync_variants": [{"id": 41}]}}, "41"),
    ("printful_orders", {}, "GET /orders", {"offset": "0"}, {"result": [{"status": "fulfilled"}]}, "fulfilled"),
    ("printful_draft_order", {"recipient": {"name": "A"}, "quantities": {"41": 2}}, "POST /orders",
     {"items": [{"sync_variant_id": 41, "quantity": 2}]}, {"result": {"status": "draft"}}, "draft"),
]
# fmt: on


def everything(service):
    keys = [f"{name}_API_KEY" for name in KEYED]
    keys += ["GODADDY_API_SECRET", "X_API_BEARER_TOKEN", "GITHUB_TOKEN", "SHOPIFY_ACCESS_TOKEN"]
    urls = [f"{name}_API_URL" for name in (*KEYED, "X_READ", "GITHUB", "SHOPIFY")]
    return dict.fromkeys(keys, KEY) | dict.fromkeys(urls, service.url) | {"SHOPIFY_STORE_DOMAIN": "shop"}


async def test_every_tool_speaks_its_services_protocol_and_names_a_refused_key(app, service):
    service.routes |= {
        "GET /contacts/7": Answers([{"searching": True}, {"searching": False, "email": {"email": "a@c.example"}}]),
        "GET /search/s1": Answers([{"status": "RUNNING"}, {"status": "COMPLETED", "results": ["A baker"]}]),
        "GET /tasks/t1": Answers(MADE),
        "GET /out": Answers([{"status": "in progress"}, {"response": {"success": True, "data": {"id": "m-1"}}}]),
        "POST /video/m-1/index": {"success": True},
    }
    await app.start(**everything(service))
    pack = app.assistant.registry.packs["integrations"]
    assert {tool.name for tool in pack.tools} == {call[0] for call in CALLS} and not pack.missing
    for name, arguments, route, carried, answer, expected in CALLS:
        service.requests.clear()
        service.routes[route] = answer
        result = await use(app, name, approved=True, **arguments)
        assert not result.failed and expected in result.text, name
        first, (header, value) = service.requests[0], AUTH.get(name.partition("_")[0], BEARER)
        assert first.route == route and carried.items() <= (first.query | first.body).items(), name
        assert all(request.headers[header] == value for request in service.requests), name
        service.routes[route] = 401
        assert f"; check {name.partition('_')[0].upper()}_" in (await use(app, name, approved=True, **arguments)).text


async def test_costs_and_failures_that_arrive_as_success(app, service):
    service.routes |= {
        "POST /text_to_video": {"id": "t1"},
        "GET /tasks/t1": {"status": "FAILED", "failure": "Moderated"},
        GRAPHQL: {"errors": [{"message": "Throttled"}]},
        "POST /admin/oauth/access_token": {"access_token": "short-lived", "expires_in": 86399},
        "POST /collection/default/search/v2": {"success": False, "message": "No index"},
    }
    client = {"SHOPIFY_ACCESS_TOKEN": "", "SHOPIFY_CLIENT_ID": "id", "SHOPIFY_CLIENT_SECRET": KEY}
    await app.start(**everything(service) | client, AGENT_AUTONOMY="autonomous")
    assert (await use(app, "runway_make_video", prompt="Waves")).approval and not service.requests
    assert "Moderated" in (await use(app, "runway_make_video", approved=True, prompt="Waves", seconds=10)).text
    assert await spent(app) == 1.2
    assert (await use(app, "peopledatalabs_enrich", approved=True, email="a@c.example")).text == "No match."
    assert "No index" in (await use(app, "videodb_search", approved=True, query="rye")).text
    assert "Wrong arguments" in (await use(app, "github_repository_issues", repository="o/..")).text
    for _ in range(2):
        assert "Throttled" in (await use(app, "shopify_orders")).text
    assert len(service.seen("POST /admin/oauth/access_token")) == 1
    assert service.requests[-1].headers["X-Shopify-Access-Token"] == "short-lived"


async def test_an_answer_of_another_shape_is_named_as_such(app, service):
    await app.start(**everything(service))
    service.routes |= {"GET /orders": {}, "GET /repos/o/r/issues": "<html>", "POST /repos/o/r/issues": []}
    assert "does not know" in (await use(app, "printful_orders")).text
    assert "does not know" in (await use(app, "github_repository_issues", repository="o/r")).text
    filed = await use(app, "github_file_issue", approved=True, repository="o/r", title="Bug")
    assert filed.failed and "does not know" in filed.text and "may have taken effect" in filed.text


async def test_a_missing_key_hides_its_tools_and_says_so(app, service):
    await app.start(GODADDY_API_KEY=KEY, HUNTER_API_KEY=KEY, HUNTER_API_URL=service.url)
    packs = app.assistant.registry.packs
    assert {tool.name.partition("_")[0] for tool in packs["integrations"].tools} == {"hunter"}
    assert not packs["composio"].tools and not packs["meetings"].tools
    missing = json.dumps((await app.get("/health"))["missing"])
    assert all(name in missing for name in ("GODADDY_API_SECRET", "COMPOSIO_API_KEY", "RECALL_API_KEY", "BROWSER_USE"))
    service.routes["GET /account"] = {}
    assert await packs["integrations"].check() == "hunter"


async def test_with_every_service_on_hi_stays_small_and_doctor_only_reads(app, model, service):
    others = {f"{name}_API_KEY": KEY for name in ("COMPOSIO", "RECALL", "BROWSER_USE", "TAVILY")}
    urls = dict.fromkeys(("COMPOSIO_BASE_URL", "RECALL_API_URL", "BROWSER_USE_API_URL", "TAVILY_API_URL"), service.url)
    await app.start(**everything(service), **others, **urls)
    await app.say("hi")
    assert len(model.prompt()) < 6000 and not service.requests

    probes = "usage runs bot/ account rate_limit organization v2/voices collection/default domains oauth/scopes"
    service.routes |= {f"GET /{path}": {} for path in probes.split()} | {
        "GET /api/v3.1/connected_accounts": {"items": []}
    }
    checks = [app.assistant.registry.packs[name].check for name in ("web", "composio", "meetings", "integrations")]
    assert all([await check() for check in checks])
    assert all(request.route.startswith("GET") for request in service.requests)
    service.routes |= dict.fromkeys(service.routes, 401)
    for check in checks:
        with pytest.raises(Fault, match=r"; check \w+_(KEY|TOKEN)"):
            await check()
