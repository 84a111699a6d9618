import asyncio
import json

import pytest

from agent.policy import Who
from agent.threads import Thread
from tests.kit.model import Call
from tests.kit.services import Answers, spent, use
from tests.kit.standin import eventually

MEMBER = Thread("guest", who=Who.MEMBER, audience="guest")


async def test_keyless_search_runs_under_taint_and_for_members(app, model, service):
    await app.start()
    model.script(Call("web_search", query="tides & moon"), Call("web_search", query="more"), "At six.")
    assert await app.say("when is high tide?") == "At six."
    assert all("https://tides.example/\nHigh at six" in result for result in model.results())
    assert [request.query["q"] for request in service.requests] == ["tides & moon", "more"]
    found = await use(app, "web_search", thread=MEMBER, tainted=True, query="tides")
    assert found.untrusted and "Tide tables" in found.text
    service.routes["GET /html/"] = 429
    assert "did not answer" in (await use(app, "web_search", query="tides")).text
    assert "1 to 400" in (await use(app, "web_search", query=" ")).text


@pytest.mark.parametrize(
    ("name", "header", "field", "cost"),
    [("TAVILY", "Authorization", "content", 0.008), ("EXA", "x-api-key", "text", 0.005)],
)
async def test_a_paid_search_is_counted_and_capped_but_never_asks(app, service, name, header, field, cost):
    reply = {"results": [{"title": None, "url": "https://a.example", field: "Found  it"}]}
    service.routes["POST /search"] = Answers([401, reply | ({"costDollars": {"total": cost}} if name == "EXA" else {})])
    await app.start(**{f"{name}_API_KEY": "search-key-123", f"{name}_API_URL": service.url}, MAX_DAILY_COST="0.012")
    assert f"check {name}_API_KEY" in (await use(app, "web_search", query="x")).text and not await spent(app)
    assert (await use(app, "web_search", tainted=True, query="x")).text == "https://a.example\nFound it"
    assert service.requests[-1].headers[header].endswith("search-key-123") and await spent(app) == cost
    assert "spending cap" in (await use(app, "web_search", query="x")).text and len(service.requests) == 2


async def test_weather(app, service):
    await app.start(WEATHER_LOCATION="Porto")
    result = await use(app, "weather", days=2)
    report = json.loads(result.text)
    day = {"date": "2027-01-03", "min_c": 8.5, "max_c": 14, "rain_chance": 70, "wind_kmh": 70, "summary": "rain"}
    assert (report["place"], report["current"]["summary"], report["daily"][1]) == ("Porto", "overcast", day)
    assert "Open-Meteo" in report["attribution"] and not result.untrusted
    assert "Name a place" in (await use(app, "weather", thread=MEMBER)).text

    towns = [
        {"name": "Portland", "admin1": state, "latitude": n, "longitude": n}
        for n, state in enumerate(("Oregon", "Maine"))
    ]
    service.routes["GET /v1/search"] = Answers([{"results": towns}, {"results": towns}, {}, 503])
    assert "Portland, Maine" in (await use(app, "weather", place="Portland, ME")).text
    assert "Portland, Maine" in (await use(app, "weather", place="Portland, maine")).text
    assert service.requests[-1].query["latitude"] == "1"
    assert "No place is called" in (await use(app, "weather", place="Xyzzy")).text
    assert "Open-Meteo answered 503" in (await use(app, "weather", place="Oslo")).text
    assert not (await use(app, "weather", place="41.15, -8.61")).failed


async def test_under_taint_a_look_up_asks_only_for_words_that_the_person_did_not_write(app, service):
    await app.start(WEATHER_LOCATION="Porto")
    for place, asks in (("", False), ("porto, Portugal", False), ("Tokyo, Japan", False), ("Oslo", True)):
        result = await use(app, "weather", tainted=True, said="And in tokyo?", place=place)
        assert bool(result.approval) == asks and not result.failed
    assert (await use(app, "cheat_sheet", tainted=True, said="tar?", topic="tar", question="my pin")).approval
    assert not any("Oslo" in str(request) or "Japan" in str(request) for request in service.requests)


async def test_plain_text_services(app, service):
    service.routes |= {
        "GET /eur/1BTC": "61234.5\n",
        "GET /usd/1NOPE": "ERROR: Unknown coin",
        "GET /usd/": "| BTC | ETH |",
        "GET /python/reverse+a+list": "items[::-1]",
        "GET /nope": "Unknown topic.\nDo you mean node?",
        "GET /ip": Answers(["203.0.113.9\n", "<html>Sign in</html>"]),
    }
    await app.start()
    assert "1 BTC = 61234.5 EUR" in (await use(app, "crypto_rates", coin="btc", currency="eur")).text
    assert "no price" in (await use(app, "crypto_rates", coin="nope")).text
    assert "Wrong arguments" in (await use(app, "crypto_rates", currency="XXX")).text
    assert (await use(app, "crypto_rates")).text == "| BTC | ETH |"
    assert (await use(app, "cheat_sheet", topic="python", question="reverse a list")).text == "items[::-1]"
    assert (await use(app, "cheat_sheet", topic="nope")).failed
    assert (await use(app, "public_address")).text == "203.0.113.9"
    assert "no IP address" in (await use(app, "public_address")).text
    assert all(request.headers["User-Agent"].startswith("curl") for request in service.requests)


@pytest.fixture
async def browser(app, service):
    service.routes |= {"POST /runs": {"id": "r1"}, "GET /runs/r1/status": {"status": "running"}}
    await app.start(BROWSER_USE_API_KEY="browser-key-123", BROWSER_USE_API_URL=service.url, AGENT_AUTONOMY="autonomous")
    return service


async def test_browsing_asks_for_its_cost_and_counts_what_it_came_to(app, browser):
    browser.routes["GET /runs/r1/status"] = Answers([404, {"status": "queued"}, 502, {"status": "completed"}])
    browser.routes["GET /runs/r1"] = Answers(
        [{"status": "completed", "result": "Booked.", "totalCostUsd": "0.12"}, {"status": "failed", "error": "Captcha"}]
    )
    assert (await use(app, "browse", task="Book it")).approval and not browser.requests
    result = await use(app, "browse", approved=True, task="Book it")
    assert (result.text, result.untrusted, await spent(app)) == ("Booked.", True, 0.12)
    assert browser.requests[0].body == {"task": "Book it", "maxCostUsd": 0.5}
    assert "Captcha" in (await use(app, "browse", approved=True, task="Again")).text and await spent(app) == 0.62
    browser.routes["POST /runs"] = 402
    assert (await use(app, "browse", approved=True, task="Again")).failed and await spent(app) == 0.62


async def test_a_browser_run_that_is_stopped_is_cancelled(app, browser):
    running = asyncio.create_task(use(app, "browse", approved=True, task="Wander"))
    await eventually(lambda: browser.seen("GET /runs/r1/status"))
    running.cancel()
    await asyncio.wait([running])
    assert len(browser.seen("POST /runs/r1/cancel")) == 1
