"""A stand-in for any plain HTTP service, and a way to call tools with no model."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from aiohttp import web

from agent.briefing import profile_of
from agent.context import Context
from agent.threads import Thread, ensure
from server.config import Config
from tests.kit.standin import StandIn


@dataclass
class Seen:
    route: str
    query: dict
    headers: Any
    body: Any


class Answers(list):
    """One for each request in turn; the last is repeated."""


class Service(StandIn):
    """`routes["GET /path"]` is JSON, text, bytes, a status, a function of the request, or Answers of these."""

    def __init__(self):
        self.routes, self.requests = {}, []

    def seen(self, route):
        return [request for request in self.requests if request.route == route]

    async def handle(self, request):
        body = await request.json() if request.content_type == "application/json" else dict(await request.post())
        self.requests.append(
            seen := Seen(f"{request.method} {request.path}", dict(request.query), request.headers, body)
        )
        answer = self.routes.get(seen.route, 404)
        if isinstance(answer, Answers):
            answer = answer.pop(0) if len(answer) > 1 else answer[0]
        match answer(seen) if callable(answer) else answer:
            case int(status):
                return web.json_response({"error": "scripted"}, status=status)
            case str(text):
                return web.Response(text=text)
            case bytes(content):
                return web.Response(body=content)
            case data:
                return web.json_response(data)


def keyless(service):
    """Scripts search and weather. Returns the variables that send every keyless service to the stand-in."""

    def forecast(request):
        days = range(int(request.query["forecast_days"]))
        values = {"temperature_2m_min": 8.5, "temperature_2m_max": 14.0, "weather_code": 63}
        daily = {name: [values.get(name, 70) for _ in days] for name in request.query["daily"].split(",")}
        current = {"temperature_2m": 11.2, "wind_speed_10m": 9.0, "precipitation": 0.0, "weather_code": 3}
        return {"current": current, "daily": {"time": [f"2027-01-{day + 2:02}" for day in days], **daily}}

    service.routes |= {
        "GET /html/": "<div class='body'><h2>Tide tables</h2><a href='https://tides.example/'>High at six</a></div>",
        "GET /v1/search": lambda request: {"results": [{"name": request.query["name"], "latitude": 1, "longitude": 2}]},
        "GET /v1/forecast": forecast,
    }
    names = ("DUCKDUCKGO_URL", "OPEN_METEO_URL", "OPEN_METEO_GEOCODING_URL", "CHEAT_SH_URL")
    others = {"RATE_SX_URL": f"{service.url}/CURRENCY", "PUBLIC_ADDRESS_URL": f"{service.url}/ip"}
    return dict.fromkeys(names, service.url) | others


async def use(app, tool, /, *, thread=None, tainted=False, approved=False, said="", **arguments):
    """Runs a tool through the executor. `said` is the person's message."""
    assistant = app.assistant
    thread = await assistant.database.write(lambda connection: ensure(connection, thread or Thread("main")))
    seen = [thread.event("message", said)]
    context = Context(thread, await profile_of(assistant, thread), uuid4().hex, tainted, seen=seen)
    return await assistant.executor.run(tool, arguments, context, approved=approved)


async def configure(app, **variables):
    """Changes settings, which is quicker than a restart."""
    app.variables |= variables
    await app.runtime.apply(Config(app.variables))


async def spent(app):
    return round(sum((await app.assistant.ledger.spent_today()).values()), 6)
