import json

import pytest

from agent.jobs import Jobs
from tests.kit.channel import Pipe
from tests.kit.standin import eventually
from tools.packs.wellbeing.nudges import RunningWeather, suggestion


async def enabled(app, **variables):
    await app.start(QUIET_HOURS_ENABLED="true", **variables)
    pipe = await Pipe().mount(app.assistant)
    await pipe.say("/agents enable wellbeing")
    await pipe.say("/approve")
    await eventually(lambda: app.get("/schedules"))
    await app.assistant.settle()
    return pipe


async def outcome(app, name):
    last = (await Jobs(app.assistant).named(f"agent:wellbeing:{name}")).last
    return last.state, last.delivery


async def hears(pipe, clock, moment, words):
    pipe.sent.clear()
    await clock.go(moment)
    await eventually(lambda: words in "\n".join(pipe.to()).lower())


async def test_a_week_of_nudges_calls_no_model(app, model, service, clock):
    pipe = await enabled(app)
    await hears(pipe, clock, "2027-03-01T21:00Z", "screen")
    await hears(pipe, clock, "2027-03-01T22:30Z", "bedtime")
    await hears(pipe, clock, "2027-03-02T07:00Z", "11 °c outside (overcast): too likely to rain for a run")
    assert await pipe.say("/routine Yoga") == "Recorded yoga for Tuesday 2 March."
    service.routes["GET /v1/forecast"] = 500
    await hears(pipe, clock, "2027-03-03T07:00Z", "could not get the weather")

    await clock.go("2027-03-07T12:00Z")
    assert await outcome(app, "morning") == await outcome(app, "bedtime") == ("skipped", None)
    for day in ("run yesterday", "walk fri", "rest thursday", "gym 2027-02-25", "swim mon", "clear mon"):
        await pipe.say(f"/routine {day}")
    await hears(
        pipe,
        clock,
        "2027-03-07T18:00Z",
        "on 3 of the last 7 days; your goal is 5. the week before, it was 1. that is 2 days in a row.\n"
        "- mon: no record\n- tue: yoga\n- wed: no record\n- thu: rest",
    )
    assert not model.requests and not model["fast"].requests and not await app.get("/approvals")


async def test_quiet_hours_and_a_routine_already_done_silence_a_nudge(app, service, clock):
    pipe = await enabled(app, QUIET_HOURS_EVENING_ALLOWED="emergency", WELLBEING_BEDTIME="off")
    assert len(await app.get("/schedules")) == 3
    await clock.go("2027-03-01T21:00Z")
    await clock.go("2027-03-02T06:30Z")
    await pipe.say("/routine run")
    await clock.go("2027-03-02T07:00Z")
    assert await outcome(app, "morning") == ("completed", None)
    assert "one of: run, yoga" in await pipe.say("/routine nap")
    assert "has not come yet" in await pipe.say("/routine run 2027-03-03")
    assert "The day should be" in await pipe.say("/routine run 3/4")
    await eventually(lambda: "The day should be" in "".join(pipe.to()))
    assert (await outcome(app, "wind-down"))[0] == "completed" and "screen" not in "".join(pipe.to()).lower()


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({}, "a good morning for a run"),
        ({"temperature_c": -3}, "too cold"),
        ({"temperature_c": 31}, "too hot"),
        ({"wind_kmh": 50}, "too windy"),
        ({"summary": "thunderstorm"}, "yoga today"),
        ({"temperature_c": None}, "could not get the weather"),
    ],
)
def test_the_weather_picks_a_run_or_yoga(change, advice):
    now = {"temperature_c": 12, "wind_kmh": 5, "rain_mm": 0, "summary": "clear"} | change
    forecast = json.dumps({"current": now, "daily": [{"rain_chance": None}], "attribution": "Credit"})
    assert advice in suggestion(forecast, RunningWeather(coldest=0, hottest=28, wind=35, rain_chance=60))
