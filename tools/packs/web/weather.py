"""Forecasts from Open-Meteo."""

import re
from dataclasses import replace
from datetime import date
from typing import Annotated, Any

from pydantic import Field

from agent.api import Api
from agent.policy import Stakes, Who
from agent.settings import Url
from agent.tool import Arguments, Tool
from memory.section import Section
from tools import Context, Fault, Risk, tool
from tools.packs.web.given import was_said

ATTRIBUTION = "Weather data by Open-Meteo.com (CC BY 4.0)"
CURRENT = {"temperature_c": "temperature_2m", "wind_kmh": "wind_speed_10m", "rain_mm": "precipitation"}
DAILY = {
    "min_c": "temperature_2m_min",
    "max_c": "temperature_2m_max",
    "rain_chance": "precipitation_probability_max",
    "wind_kmh": "wind_speed_10m_max",
}
WMO_CODES = {
    "clear": (0,),
    "mostly clear": (1,),
    "partly cloudy": (2,),
    "overcast": (3,),
    "fog": (45, 48),
    "drizzle": (51, 53, 55),
    "freezing rain": (56, 57, 66, 67),
    "light rain": (61,),
    "rain": (63,),
    "heavy rain": (65,),
    "snow": (71, 73, 77),
    "heavy snow": (75,),
    "showers": (80, 81, 82),
    "snow showers": (85, 86),
    "thunderstorm": (95,),
    "thunderstorm with hail": (96, 99),
}
_SHORT = """
uk gb, usa us, uae ae, al alabama, ak alaska, az arizona, ar arkansas, ca california, co colorado, ct connecticut,
de delaware, dc district of columbia, fl florida, ga georgia, hi hawaii, id idaho, il illinois, in indiana, ia iowa,
ks kansas, ky kentucky, la louisiana, me maine, md maryland, ma massachusetts, mi michigan, mn minnesota,
ms mississippi, mo missouri, mt montana, ne nebraska, nv nevada, nh new hampshire, nj new jersey, nm new mexico,
ny new york, nc north carolina, nd north dakota, oh ohio, ok oklahoma, or oregon, pa pennsylvania, ri rhode island,
sc south carolina, sd south dakota, tn tennessee, tx texas, ut utah, vt vermont, va virginia, wa washington,
wv west virginia, wi wisconsin, wy wyoming
"""
REGIONS = dict(pair.split(maxsplit=1) for pair in _SHORT.strip().split(","))  # as typed, and as Open-Meteo has it
_COORDINATES = re.compile(r"(-?\d{1,2}(?:\.\d+)?)\s*,\s*(-?\d{1,3}(?:\.\d+)?)")


class WeatherSettings(Section):
    location: str
    forecast_url: Url
    places_url: Url


def weather_tool(settings: WeatherSettings, api: Api) -> Tool:
    async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        sent = _sent(arguments["place"])
        return replace(stakes, outward=sent != _sent(settings.location) and not was_said(sent, context))

    async def locate(place: str) -> tuple[str, float, float]:
        if point := _COORDINATES.fullmatch(place):
            return place, float(point[1]), float(point[2])
        name, *regions = (part.strip() for part in place.split(","))
        found = await api.json("GET", f"{settings.places_url}/v1/search", params={"name": name, "count": 20})
        if not (candidates := found.get("results")):
            raise Fault(f"No place is called {name!r}; give a town, as in 'Porto' or 'Portland, Maine'.")
        best = max(candidates, key=lambda candidate: sum(_lies_in(candidate, region) for region in regions))
        parts = dict.fromkeys(filter(None, map(best.get, ("name", "admin1", "country"))))
        return re.sub(r"[^\w ,'’-]", "", ", ".join(parts))[:80], best["latitude"], best["longitude"]

    # Trusted, because the answer is numbers, words of our own, and the name of a place.
    @tool(risk=Risk.READ, trusted=True, reach=Who.MEMBER, assess=weigh)
    async def weather(
        context: Context,
        place: Annotated[str, Field(max_length=100)] = "",
        days: Annotated[int, Field(ge=1, le=16)] = 1,
    ) -> dict[str, Any]:
        """The weather now and for some days, today first. `place` is 'Town' or 'Town, Region'; omit it for home."""
        if not (place := place.strip() or (settings.location if context.thread.who.reaches(Who.CALLER) else "")):
            raise Fault("Name a place; the owner can set a default with WEATHER_LOCATION.")
        name, latitude, longitude = await locate(place)
        query = {"latitude": latitude, "longitude": longitude, "timezone": "auto", "forecast_days": days}
        for part, fields in (("current", CURRENT), ("daily", DAILY)):
            query[part] = ",".join([*fields.values(), "weather_code"])
        forecast = await api.json("GET", f"{settings.forecast_url}/v1/forecast", params=query)
        columns = forecast["daily"]
        rows = [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]
        return {
            "place": name,
            "current": _reading(forecast["current"], CURRENT),
            "daily": [{"date": date.fromisoformat(row["time"]), **_reading(row, DAILY)} for row in rows],
            "attribution": ATTRIBUTION,
        }

    return weather


def _sent(place: str) -> str:
    """The part of a place that leaves this machine."""
    return place.strip() if _COORDINATES.fullmatch(place.strip()) else place.partition(",")[0].strip().lower()


def _lies_in(candidate: dict[str, Any], region: str) -> bool:
    names = (str(candidate.get(field, "")).lower() for field in ("country", "country_code", "admin1", "admin2"))
    return not {region.lower(), REGIONS.get(region.lower())}.isdisjoint(names)


def _reading(row: dict[str, Any], fields: dict[str, str]) -> dict[str, Any]:
    numbers = {ours: row[its] if isinstance(row.get(its), int | float) else None for ours, its in fields.items()}
    summary = next((words for words, codes in WMO_CODES.items() if row.get("weather_code") in codes), "unknown")
    return {**numbers, "summary": summary}
