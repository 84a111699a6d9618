import asyncio
import random
from contextlib import suppress
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent.clock import instant, wall
from agent.jobs.times import parse_when
from agent.quiet import QuietHours
from memory.faults import Fault
from tools.packs.jobs.commands import split_reminder

LA = ZoneInfo("America/Los_Angeles")
NOW = datetime(2027, 3, 1, 10, tzinfo=LA).timestamp()  # a Monday


async def slots(when, count, now=NOW, zone=LA):
    trigger = parse_when(when, now, zone)
    found = [await trigger.first(now, zone)]
    while len(found) < count and (slot := await trigger.after(found[-1], zone)):
        found.append(slot)
    return found


READINGS = {
    "03-01 10:05": ["in 5m", "5 minutes", "in five minutes", "5 min from now", "after 300 seconds", " In 5 Mins. "],
    "03-01 11:30": ["in 1h30m", "in 1.5 hours", "in an hour and a half", "in 1 hour and 30 minutes", "11:30"],
    "03-01 10:30": ["in half an hour", "half past 10am", "at 10.30am", "at 6:30pm UTC", "19:30 Europe/Paris"],
    "03-02 09:30": ["930am", "tomorrow 5:30pm London time", "tomorrow 12:30 new york time", "2027/03/02 17:30 UK time"],
    "03-31 09:00": ["at the end of the month"],
    "04-01 09:00|05-01 09:00": ["on the first of every month", "once a month on the 1st"],
    "03-01 10:25": ["in twenty-five minutes", "in twenty five minutes"],
    "03-01 17:00": ["at 5pm", "5 p.m.", "17:00", "today at 5 PM", "at 5 in the evening", "@5pm", "8pm ET", "at 17"],
    "03-01 21:00": ["tonight", "tonight at 9", "at nine o'clock tonight", "2027-03-02T05:00:00Z", "2027-03-01 21:00"],
    "03-02 00:00": ["midnight", "tonight at midnight", "12am", "tonight at 12"],
    "03-02 09:00": ["9am", "tomorrow", "tomorrow morning", "tmrw 9am", "Tues at 9am", "2027-03-02", "the 2nd at 9am"],
    "03-03 12:00": ["day after tomorrow at noon", "in 2 days at 12pm", "Wed, 3 March 2027 12:00", "March 3rd, noon"],
    "03-04 15:00": ["Thursday at 3pm", "3pm on thurs", "next Thursday 15:00", "this thursday afternoon", "4 Mar 3pm"],
    "03-08 09:00": ["Monday 9am", "next monday", "on Monday next week"],
    "03-11 09:00": ["Thursday next week", "March 11 9am", "Mar 11 at 9:00"],
    "03-15 10:00": ["in 2 weeks", "in a fortnight"],
    "04-01 10:00": ["in a month", "next month"],
    "04-01 09:00": ["on the 1st at 9am", "first day of the month", "the 1st of next month"],
    "03-01 11:00|03-01 12:00": ["every 1h", "hourly", "every hour", "every 60 minutes", "@hourly", "0 * * * *"],
    "03-01 10:30|03-01 11:00": ["every half hour", "every 30 mins"],
    "03-02 09:00|03-03 09:00": ["daily at 9am", "every day at 09:00", "each morning", "9am everyday", "mornings at 9"],
    "03-02 09:00|03-03 09:00|03-04 09:00|03-05 09:00|03-08 09:00": [
        *("weekdays at 9am", "Every weekday at 09:00", "Mon-Fri 9am", "monday to friday at 9am"),
        *("0 9 * * 1-5", "0 9 * * MON-FRI", "`0 9 * * 1-5`"),
    ],
    "03-06 10:00|03-07 10:00|03-13 10:00": ["weekends at 10am", "every sat and sun at 10am"],
    "03-01 18:00|03-03 18:00|03-08 18:00": [
        "Mondays and Wednesdays at 6pm",
        "every mon, wed 18:00",
        "every mon/wed 6pm",
    ],
    "03-01 20:00|03-02 08:00": ["every day at 8am and 8pm"],
    "03-05 09:00|03-19 09:00": ["every other Friday at 9am", "every 2 weeks on friday", "fortnightly from Friday"],
    "03-05 09:00|03-12 09:00": ["weekly on Friday", "fridays"],
    "03-02 09:00|03-04 09:00": ["every other day at 9am", "every 2 days"],
    "03-15 08:00|04-15 08:00": ["monthly on the 15th at 8am", "15th of every month at 8am"],
    "03-31 09:00|04-30 09:00": ["last day of every month"],
    "03-09 09:00|04-13 09:00": ["second Tuesday of every month", "every 2nd tuesday of the month"],
    "03-26 09:00|04-30 09:00": ["last friday of each month"],
    "06-05 09:00|06-05 09:00": ["every year on June 5", "every 5 June"],
    "03-01 12:00": ["12 noon", "at 12 midday"],
    "03-03 00:00": ["tomorrow evening at 12", "tomorrow at 12 midnight"],
    "03-02 06:00": ["tonight at 6am"],
    "03-06 00:00|03-13 00:00": ["every friday at midnight"],
    "03-06 01:00|03-13 01:00": ["every friday night at 1am"],
    "03-06 00:00|03-20 00:00": ["every other friday at midnight", "every second friday at midnight"],
    "03-02 10:00|03-03 10:00": ["every 24h"],
    "03-01 13:00|03-01 17:00|03-02 09:00": [
        "every 4 hours from 9am to 5pm on weekdays",
        "every 4h from 9am until 5pm",
        "every 4h from 9am till 5pm",
    ],
}


@pytest.mark.parametrize("expected", READINGS)
async def test_the_ways_in_which_people_type_times(expected):
    wanted = expected.split("|")
    for when in READINGS[expected]:
        assert [f"{wall(slot, LA):%m-%d %H:%M}" for slot in await slots(when, len(wanted))] == wanted, when


ENDINGS = {  # how many runs, and the last
    (4, "03-05 09:00"): [
        *("every day until Friday", "daily at 9am, till fri", "every morning until 5 March", "0 9 * * * until Friday"),
        *("every day for 4 days", "daily for the next four days", "weekdays at 9am ending on 2027-03-05"),
        *("daily at 9am until Friday at noon", "daily at 5pm UTC until Friday", "daily at 5pm until Friday UTC"),
        *("every day through Friday", "Monday through Friday until Friday", "daily until 2027-03-05T12:00"),
    ],
    (5, "03-05 20:00"): [
        "every day until Friday at 8pm",
        "daily for 5 days at 8pm",
        "Mon-Fri 8pm for a week",
        "daily at 8pm until Friday evening",
    ],
    (3, "03-01 13:00"): ["every hour for 3 hours", "every 1h until 1pm", "hourly until 1:30pm"],
    (7, "03-08 09:00"): ["daily until Monday", "daily until next Monday", "daily until next week"],
    (30, "03-31 09:00"): ["daily until the end of the month", "every day until the 31st"],
    (14, "03-15 09:00"): ["every day for 2 weeks"],  # across a clock change
    (2, "03-19 09:00"): ["every other friday for a month"],
    (5, "03-02 17:00"): ["every 4 hours from 9am until 5pm until tomorrow"],
}


@pytest.mark.parametrize("expected", ENDINGS)
async def test_a_schedule_can_end(expected):
    for when in ENDINGS[expected]:
        found = await slots(when, 99)
        assert (len(found), f"{wall(found[-1], LA):%m-%d %H:%M}") == expected, when


REFUSALS = {
    "give a later end": ["every day for 10 minutes", "fridays until Wednesday"],
    "weekdays at 9am": ["every blue moon", "", "soon", "5", "every", "tomorrow unless it rains", "-5m", "x" * 999],
    "I cannot read": [
        "5m ago",
        "yesterday",
        "last friday",
        "every day except sunday",
        "this month",
        "at 5pm in 2 hours",
    ],
    "cannot read": [
        *("tomorrow for 5 days", "daily until further notice", "daily for friday", "every monday in 2 weeks"),
        *("5 minutes after every hour", "every day 10 minutes", "daily until mondays", "in 10m 5 minutes"),
        *("every monday till friday", "every day from monday until friday at 9am"),
        *("daily at 9am from monday", "every hour from friday", "every morning from sat", "at 5pm tea time"),
        *("friday after next", "after friday", "2 days after 5pm", "at 17h", "in 10:30", "on 12.10"),
        *("every morning and evening", "every monday at 9am and friday at 5pm", "every 6 months on 5 june"),
        *("9am every weekday and 11am on weekends", "tomorrow morning at 3pm"),
    ],
    "morning or evening": ["at 5", "tomorrow at 5:30", "every day at 8"],
    "start or the end": ["every 15th at midnight"],
    "name the month": ["3/4 at 9am", "03.04.2027"],
    "in the past": ["2001-01-01 10:00", "today at 9am", "this morning", "daily until 2020-01-01"],
    "cron line": ["61 25 * * *", "0 9 31 2 *"],
    "calendar": ["30 February", "2027-13-01", "in 99999999999 days"],
    "not a time of day": ["25:00", "13pm"],
    "is a Thursday": ["Friday 4 March at 3pm"],
    "several times": ["9am and 5pm", "monday and friday", "on the weekend"],
}


@pytest.mark.parametrize("reason", REFUSALS)
async def test_what_is_unclear_is_refused_with_the_fix(reason):
    for when in REFUSALS[reason]:
        with pytest.raises(Fault, match=reason):
            pytest.fail(f"{when!r} gave {await slots(when, 1)}")


def test_what_was_assumed_is_stated():
    assert "09:00" in parse_when("tomorrow", NOW, LA).assumed
    assert "first Thursday" in parse_when("next thursday 3pm", NOW, LA).assumed
    assert "skipped" in parse_when("monthly on the 31st at 9am", NOW, LA).assumed
    assert "morning" in parse_when("at 7:30", NOW, LA).assumed
    assert not parse_when("tomorrow at 8am", NOW, LA).assumed


@pytest.mark.parametrize(
    ("typed", "when", "message"),
    [
        ("in 5m check the oven", "in 5m", "check the oven"),
        ("me tomorrow at 9am to call Sam", "tomorrow at 9am", "call Sam"),
        ("me to call Sam on Friday at 3pm", "on Friday at 3pm", "call Sam"),
        ("tomorrow to call Sam at 5pm", "tomorrow at 5pm", "call Sam"),
        ("at 5pm the bins go out", "at 5pm", "the bins go out"),
        ("at 5pm sit in the sun", "at 5pm", "sit in the sun"),
        ("in 5m confirm dinner on Friday at 7pm", "in 5m", "confirm dinner on Friday at 7pm"),
        ("at 5pm book a table on Friday", "at 5pm", "book a table on Friday"),
        ("10m book the show at 8pm", "10m", "book the show at 8pm"),
        ("at 5pm 2 pills", "at 5pm", "2 pills"),
        ("tomorrow 9am to stretch for 10 minutes", "tomorrow 9am", "stretch for 10 minutes"),
        ("in 10m 5 minute break", "in 10m", "5 minute break"),
        ("every day 10 minutes of yoga", "every day", "10 minutes of yoga"),
        ("to check in at 3pm", "at 3pm", "check in"),
        ("tomorrow to book a table for 7pm", "tomorrow", "book a table for 7pm"),
        ("to take 2 pills every day at 9am", "every day at 9am", "take 2 pills"),
        ("10m: tea\nand biscuits", "10m", "tea\nand biscuits"),
        ("daily at 9am for 10 days take the pills", "daily at 9am for 10 days", "take the pills"),
        ("to water the fern every day until Friday", "every day until Friday", "water the fern"),
        ("daily at 9am to stretch for 10 minutes", "daily at 9am", "stretch for 10 minutes"),
        ("call dad 20 March at 5pm", "20 March at 5pm", "call dad"),
        ("pay the bill of 20 March tomorrow at 5pm", "tomorrow at 5pm", "pay the bill of 20 March"),
        ("call dad March 20", "March 20", "call dad"),
        ("call dad fri 5 pm", "fri 5 pm", "call dad"),
        ("call dad 2027-03-20 17:00", "2027-03-20 17:00", "call dad"),
        ("call dad, tomorrow, 5pm", "tomorrow, 5pm", "call dad"),
        ("get some sun at 5pm", "at 5pm", "get some sun"),
        ("book a table for 20 March at 5pm", "at 5pm", "book a table for 20 March"),
        ("me at 9am to take pills every day", "at 9am every day", "take pills"),
        ("at 9am thank every guest", "at 9am", "thank every guest"),
        ("at 3pm London time call Sam", "at 3pm London time", "call Sam"),
        ("the day after tomorrow to call Sam", "the day after tomorrow", "call Sam"),
        ("every day before bed floss", "every day", "before bed floss"),
        ("0 9 * * 1-5 stand-up", "0 9 * * 1-5", "stand-up"),
    ],
)
def test_a_reminder_is_split_into_its_time_and_its_words(typed, when, message):
    assert split_reminder(typed, NOW, LA) == (when, message)


@pytest.mark.parametrize(
    "typed",
    [
        "friday after next call Sam",
        "daily at 9am except sunday pills",
        "every day this week pills",
        "daily starting friday pills",
        "daily at 9am from monday pills",
        "mondays at 9am starting 5 April gym",
        "me 2 days before 20 March to buy a gift",
        "me 10 minutes before the meeting to leave",
        "me a week from Friday to pay",
        "at 3pm IST call Sam",
        "at 3pm UTC+2 call Sam",
        "mondays at 9am and fridays at 5pm gym",
    ],
)
def test_a_reminder_whose_time_is_only_partly_readable_is_refused(typed):
    with pytest.raises(Fault, match="cannot read"):
        pytest.fail(f"it gave {split_reminder(typed, NOW, LA)}")


WORDS = "every next in at on the of and other last 2nd 31st 0 1 5 29 99 1.5 9am 5pm 17:30 m h day weeks month year "
WORDS += "feb friday mondays weekdays tomorrow tonight midnight morning from to half past utc * */5 1-5 2027-03-14 "
WORDS += "until for daily"


async def test_any_words_give_a_future_time_or_a_fault():
    chance, words = random.Random(1), [*WORDS.split(), "", "\0", "٣", "²", "İ", "🦉", "(", "\ud800"]
    for _ in range(1500):
        when = " ".join(chance.choices(words, k=chance.randint(1, 5)))
        with suppress(Fault):
            found = await slots(when, 2)
            assert found[0] >= NOW and found == sorted(set(found)), when


UNIT_SECONDS = {"s": 1, " seconds": 1, "m": 60, " min": 60, " minutes": 60, "h": 3600, " hours": 3600}


@given(st.integers(1, 500), st.sampled_from([*UNIT_SECONDS]), st.integers(1, 20), st.floats(1.7e9, 2e9))
def test_an_interval_with_an_end_runs_as_often_as_it_fits(amount, unit, runs, now):
    found = asyncio.run(slots(f"every {amount}{unit} for {amount * runs}{unit}", 99, now))
    assert found == pytest.approx([now + n * amount * UNIT_SECONDS[unit] for n in range(1, runs + 1)], abs=1e-3)


DAYS = ["%d %B %Y", "%A %d %b %Y", "%B %d, %Y", "%Y-%m-%d", "on %a, %d %B %Y"]
HOURS = ["%H:%M", "at %H:%M", "%I:%M%p", "at %I.%M %p"]


@given(
    st.datetimes(datetime(2027, 3, 2), datetime(2090, 1, 1)),
    st.sampled_from(DAYS),
    st.sampled_from(HOURS),
    st.booleans(),
    st.sampled_from([str, str.upper, str.lower]),
)
def test_a_time_that_is_written_out_is_read_back(moment, day, hour, day_first, case):
    moment = moment.replace(second=0, microsecond=0)
    typed = case(moment.strftime(f"{day} {hour}" if day_first else f"{hour} {day}"))
    assert parse_when(typed, NOW, LA).at == instant(moment, LA), typed


async def test_a_time_that_happens_twice_or_never():
    async def around(when, day):
        found = await slots(when, 2, datetime.fromisoformat(day).replace(tzinfo=LA).timestamp())
        return [f"{datetime.fromtimestamp(slot, LA):%d %H:%M %Z}" for slot in found]

    assert await around("daily at 2:30am", "2027-03-14") == ["14 03:00 PDT", "15 02:30 PDT"]
    assert await around("30 1 * * *", "2027-11-07") == ["07 01:30 PDT", "08 01:30 PST"]
    assert await around("today at 2:30am", "2027-03-14") == ["14 03:00 PDT"]
    assert await around("every 2 days at 2:30am", "2027-03-14") == ["14 03:00 PDT", "16 02:30 PDT"]
    assert await around("every 1h", "2027-11-07") == ["07 01:00 PDT", "07 01:00 PST"]
    assert await around("in 24 hours", "2027-03-13T12:00") == ["14 13:00 PDT"]
    assert await around("in 1 day", "2027-03-13T12:00") == ["14 12:00 PDT"]
    assert await around("tonight at 1am", "2027-03-13T00:30") == ["13 01:00 PST"]


CHANGES = [
    ("America/Los_Angeles", "2027-03-14"),
    ("America/Los_Angeles", "2027-11-07"),
    ("Europe/London", "2027-03-28"),
    ("Europe/London", "2027-10-31"),
    ("Australia/Lord_Howe", "2027-04-04"),  # by half an hour
    ("Australia/Lord_Howe", "2027-10-03"),
    ("America/Havana", "2027-03-14"),  # at midnight
    ("America/Havana", "2027-11-07"),
]
changes = st.sampled_from(CHANGES).map(lambda pair: (ZoneInfo(pair[0]), datetime.fromisoformat(pair[1])))


@given(changes, st.integers(0, 239), st.sampled_from([1, 2]))
def test_a_daily_job_runs_once_each_day_across_a_clock_change(change, minutes, period):
    (zone, day), at = change, time(*divmod(minutes, 60))
    start = instant(day - timedelta(2), zone) - 1
    found = asyncio.run(slots(f"every {period} days at {at:%H:%M}", 4, start, zone))
    for n, slot in enumerate(found):
        wanted = datetime.combine(day + timedelta(n * period - 2), at)
        assert wall(slot - 60, zone) < wanted <= wall(slot, zone)
        assert not datetime.fromtimestamp(slot, zone).fold


@settings(max_examples=40)
@given(changes, st.sampled_from(["30 1,2 * * *", "0 * * * *", "every 100m", "every 2 days"]), st.integers(0, 140_000))
def test_missed_slots_collapse_into_the_latest(change, when, downtime):
    async def check():
        zone, start = change[0], instant(change[1], change[0]) - 86400
        every = await slots(when, 42, start, zone)
        now = every[0] + downtime
        caught_up = await parse_when(when, start, zone).catch_up(every[0], now, zone)
        assert caught_up == (max(s for s in every if s <= now), min(s for s in every if s > now))

    asyncio.run(check())


@given(changes, st.integers(-86400, 86400), st.integers(0, 359))
def test_a_held_message_is_released_at_the_first_free_minute(change, offset, end):
    evening = {"start": "19:30", "end": f"{end // 60}:{end % 60:02}", "allowed": ""}
    morning = {"start": 420, "end": "9:30am", "allowed": ""}
    quiet = QuietHours(enabled=True, evening=evening, morning=morning, emergency_keywords="")
    zone, ready = change[0], instant(change[1], change[0]) + offset

    def held(moment):
        return any(window.holds("nudge", wall(moment, zone).time()) for window in (quiet.morning, quiet.evening))

    released = quiet.release("nudge", ready, zone)
    assert not held(released) and all(map(held, range(int(ready), int(released), 600)))
