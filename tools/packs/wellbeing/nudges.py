"""What the nudges say."""

import json
from datetime import date

from memory.section import Section

EVENING = {
    "wind_down": (
        "Time to wind down. Put the screens away and dim the lights.",
        "The day's work can wait. Note what is left for tomorrow, and step away from the screen.",
        "Screens off for tonight. A book, a stretch or a short walk would do well now.",
    ),
    "bedtime": (
        "Bedtime. Leave the phone out of reach, and sleep well.",
        "It is bedtime. Tomorrow's morning starts with tonight's sleep.",
        "Bedtime. A cool, dark room, and lights out.",
    ),
}
UNKNOWN = "I could not get the weather, so take your pick: a run if it looks fine, or else yoga."
_FOUL = ("rain", "drizzle", "snow", "showers", "thunder", "fog")


class RunningWeather(Section):
    coldest: float
    hottest: float
    wind: float
    rain_chance: float


def evening(moment: str, today: date) -> str:
    return EVENING[moment][today.toordinal() % len(EVENING[moment])]


def suggestion(weather: str, limits: RunningWeather) -> str:
    """Takes what the `weather` tool gave."""
    try:
        forecast = json.loads(weather)
        now, today = forecast["current"], forecast["daily"][0]
        against = {
            "too cold": now["temperature_c"] < limits.coldest,
            "too hot": now["temperature_c"] > limits.hottest,
            "too windy": (now["wind_kmh"] or 0) > limits.wind,
            "no weather": bool(now["rain_mm"]) or any(word in now["summary"] for word in _FOUL),
            "too likely to rain": (today["rain_chance"] or 0) > limits.rain_chance,
        }
        outside, credit = f"It is {round(now['temperature_c'])} °C outside ({now['summary']})", forecast["attribution"]
    except (LookupError, TypeError, ValueError):
        return UNKNOWN
    reason = next(filter(against.get, against), "")
    advice = f"{reason} for a run, so make it yoga today" if reason else "a good morning for a run"
    return f"{outside}: {advice}. {credit}."
