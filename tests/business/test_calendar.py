from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.kit.office import ics
from tests.kit.services import configure, use
from tools.packs.calendar import ical
from tools.packs.calendar.events import Event, Span, gaps

STANDUP = "SUMMARY:Standup|DTSTART;TZID=America/New_York:20270301T090000|DURATION:PT30M|RRULE:FREQ=WEEKLY"


async def listed(app, first_day, days=1):
    result = await use(app, "list_events", first_day=first_day, days=days)
    assert not result.failed, result.text
    return result.text.splitlines()


async def test_it_reads_series_whole_days_and_other_zones(app, caldav):
    await caldav.make("home")
    await caldav.put(
        f"{STANDUP}|EXDATE;TZID=America/New_York:20270322T090000",
        "SUMMARY:Late standup|RECURRENCE-ID;TZID=America/New_York:20270308T090000"
        "|DTSTART:20270309T160000Z|DTEND:20270309T163000Z",
    )
    await caldav.put("SUMMARY:Fair|DTSTART;VALUE=DATE:20270301|DTEND;VALUE=DATE:20270303", calendar="home")
    await caldav.put("SUMMARY:Café\\, floating|LOCATION:Bar|DTSTART:20270301T151500|DTEND:20270301T160000")
    await caldav.put("SUMMARY:Off|STATUS:CANCELLED|DTSTART:20270301T100000Z|DTEND:20270301T110000Z")
    await caldav.put("SUMMARY:No|ATTENDEE;PARTSTAT=DECLINED:MAILTO:Me@owner.example|DTSTART:20270301T100000Z")
    await caldav.put("SUMMARY:The night before|DTSTART:20270228T220000Z|DTEND:20270228T230000Z")
    await app.start(**caldav.variables, OWNER_TIMEZONE="Europe/Paris", OWNER_EMAIL="me@owner.example")

    assert await listed(app, "2027-03-01", 29) == [
        "- Mon 1 Mar to Tue 2 Mar, all day: Fair",
        "- Mon 1 Mar 15:00–15:30: Standup **clashes with** Café, floating",
        "- Mon 1 Mar 15:15–16:00: Café, floating (Bar) **clashes with** Standup",
        "- Tue 9 Mar 17:00–17:30: Late standup",
        "- Mon 15 Mar 14:00–14:30: Standup",  # America's clocks have changed, and Europe's have not
        "- Mon 29 Mar 15:00–15:30: Standup",
    ]
    assert await listed(app, "2027-03-03") == ["No events."]


async def test_a_write_asks_and_a_clash_asks_even_an_autonomous_agent(app, caldav, clock):
    await caldav.put(STANDUP)
    await app.start(**caldav.variables)
    block = {"title": "Write; think\nEND:VEVENT", "start": "2027-03-02T13:30", "end": "2027-03-02T14:30"}
    assert (await use(app, "add_event", **block)).approval and "Write" not in await caldav.text()

    await configure(app, AGENT_AUTONOMY="autonomous")
    assert (await use(app, "add_event", **block, repeat="weekdays")).approval
    made = await use(app, "add_event", **block, repeat="weekdays", approved=True)
    assert "clashes with what you have on Mon 8 Mar 14:00–14:30" in made.receipt and not made.untrusted
    assert await listed(app, "2027-03-05", 3) == ["- Fri 5 Mar 13:30–14:30: Write; think END:VEVENT"]

    assert not (await use(app, "add_event", title="Away", start="2027-03-06", end="2027-03-07")).approval
    assert await listed(app, "2027-03-07") == ["- Sat 6 Mar to Sun 7 Mar, all day: Away"]
    free = await use(app, "free_time", days=2, minutes=60)
    assert free.text.splitlines() == [
        "- Mon 1 Mar 12:00–14:00",
        "- Mon 1 Mar 14:30–17:00",
        "- Tue 2 Mar 09:00–13:30",
        "- Tue 2 Mar 14:30–17:00",
    ]


async def test_moving_and_deleting_touch_one_occurrence(app, caldav):
    await caldav.put(STANDUP)
    await caldav.put("SUMMARY:Dentist|DTSTART:20270302T090000Z|DTEND:20270302T100000Z")
    await app.start(**caldav.variables, OWNER_TIMEZONE="Europe/Paris", AGENT_AUTONOMY="autonomous")

    async def move(title, start, new_start, new_end):
        result = await use(app, "move_event", title=title, start=start, new_start=new_start, new_end=new_end)
        assert result.text.startswith("Moved") and "clash" not in result.text, result.text

    await move("standup", "2027-03-08T15:00", "2027-03-08T15:15", "2027-03-08T15:45")
    await move("standup", "2027-03-08T15:15", "2027-03-09T08:00", "2027-03-09T08:30")
    await move("Dentist", "2027-03-02T10:00", "2027-03-03T10:00", "2027-03-03T11:00")
    assert (await use(app, "delete_event", title="Standup", start="2027-03-01T15:00")).approval
    await use(app, "delete_event", title="Standup", start="2027-03-01T15:00", approved=True)
    assert await listed(app, "2027-03-01", 15) == [
        "- Wed 3 Mar 10:00–11:00: Dentist",
        "- Tue 9 Mar 08:00–08:30: Standup",
        "- Mon 15 Mar 14:00–14:30: Standup",
    ]
    await use(app, "delete_event", title="Standup", start="2027-03-09T08:00", approved=True)
    await use(app, "delete_event", title="Dentist", start="2027-03-03T10:00", approved=True)
    assert await listed(app, "2027-03-01", 15) == ["- Mon 15 Mar 14:00–14:30: Standup"]


async def test_bad_times_and_settings_name_their_cause(app, caldav):
    await caldav.make("home")
    await app.start(**caldav.variables, OWNER_TIMEZONE="Europe/Paris", CALDAV_CALENDARS="owner/work")
    for start, end, cause in [
        ("3/4 at 5", "2027-03-04T15:00", "Give a time as"),
        ("2027-03-04T15:00", "2027-03-04T14:00", "after the start"),
        ("2027-03-04", "2027-03-04T14:00", "both be"),
        ("2027-03-28T02:30", "2027-03-28T04:00", "clocks skip"),
        ("9999-12-31", "9999-12-31", "out of range"),
    ]:
        result = await use(app, "add_event", title="x", start=start, end=end)
        assert result.failed and cause in result.text
    assert "No event has" in (await use(app, "delete_event", title="x", start="2027-03-04")).text
    await use(app, "add_event", title="Chosen", start="2027-03-04T09:00", end="2027-03-04T10:00", approved=True)
    assert "Chosen" in await caldav.text("work") and "BEGIN:VTIMEZONE" in await caldav.text("work")

    for change, said in [
        ({"CALDAV_CALENDARS": "gym"}, "the calendars are: owner/home, owner/work"),
        ({"CALDAV_URL": f"{caldav.url}/owner/work"}, "Chosen"),
        ({"CALDAV_URL": f"{caldav.url}/.well-known/caldav", "CALDAV_CALENDARS": ""}, "Chosen"),
        ({"CALDAV_PASSWORD": "wrong-password"}, "check CALDAV_USERNAME and CALDAV_PASSWORD"),
    ]:
        await configure(app, **change)
        assert said in (await use(app, "list_events", first_day="2027-03-04")).text


async def test_the_password_does_not_follow_a_link_to_another_host(app, service):
    elsewhere = service.url.replace("127.0.0.1", "localhost")
    service.routes["PROPFIND /"] = (
        f'<multistatus xmlns="DAV:"><response><href>{elsewhere}/</href></response></multistatus>'
    )
    await app.start(CALDAV_URL=service.url)
    assert f"points to {elsewhere}" in (await use(app, "list_events")).text and len(service.requests) == 1


async def test_a_new_event_passes_over_a_calendar_that_is_read_only(app, service, monkeypatch):
    def listing(**privileges):
        found = "".join(
            f"<response><href>/{name}/</href><resourcetype><c:calendar/></resourcetype><current-user-privilege-set>"
            f"<privilege><{privilege}/></privilege></current-user-privilege-set></response>"
            for name, privilege in privileges.items()
        )
        home = "<response><href>/</href></response>"
        return f'<multistatus xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav">{home}{found}</multistatus>'

    monkeypatch.setattr("tools.packs.calendar.caldav.uuid4", lambda: "new")
    service.routes |= {"PROPFIND /": listing(birthdays="write-properties", personal="write")}
    service.routes |= dict.fromkeys(("REPORT /birthdays/", "REPORT /personal/"), '<multistatus xmlns="DAV:"/>')
    service.routes["PUT /personal/new.ics"] = 201
    await app.start(CALDAV_URL=service.url)
    event = {"title": "Away", "start": "2027-03-06", "end": "2027-03-06", "approved": True}
    assert (await use(app, "add_event", **event)).text.startswith("Added")
    await configure(app, CALDAV_CALENDARS="birthdays")
    assert "is read-only" in (await use(app, "add_event", **event)).text


@pytest.mark.parametrize(
    ("event", "last"),
    [
        ("DTSTART;TZID=Europe/London:20270327T220000|DTEND;TZID=Asia/Singapore:20270328T190000", "Sun 28 Mar 12:00"),
        ("DTSTART:20270326T070000Z|DURATION:PT1H|RRULE:FREQ=DAILY;UNTIL=20270327", "Sat 27 Mar 07:00–08:00"),
    ],
)
def test_an_end_in_another_zone_and_a_last_day_with_no_time(event, last):
    zone = ZoneInfo("Europe/London")  # whose clocks change on the 28th
    days = Span(datetime(2027, 3, 26, tzinfo=UTC), datetime(2027, 3, 30, tzinfo=UTC))
    assert ical.read(ics(event), days, zone, ())[-1].span.spell(zone).endswith(last)


def test_an_endless_or_broken_invitation_is_set_aside():
    day = Span(datetime(2027, 3, 1, tzinfo=UTC), datetime(2027, 3, 2, tzinfo=UTC))
    for event in ("DTSTART:19800101T000000Z|RRULE:FREQ=SECONDLY", "DTSTART:soon", "SUMMARY:No start"):
        assert ical.read(ics(event), day, ZoneInfo("UTC"), ()) is None


@pytest.mark.parametrize(
    "start", ["DTSTART;VALUE=DATE:20270301", "DTSTART:20270301T090000", "DTSTART:20270301T090000Z"]
)
def test_one_occurrence_goes_from_every_kind_of_series(start):
    week, zone = Span(datetime(2027, 3, 1, tzinfo=UTC), datetime(2027, 3, 8, tzinfo=UTC)), ZoneInfo("Asia/Tokyo")
    text = ics(f"{start}|RRULE:FREQ=DAILY;COUNT=3")
    first, second, third = ical.read(text, week, zone, ())
    later = Span(third.span.start + timedelta(2), third.span.end + timedelta(2), third.span.all_day)
    text = ical.moved(ical.without(text, second.handle).decode(), third.handle, later, zone).decode()
    assert {event.span for event in ical.read(text, week, zone, ())} == {first.span, later}


@given(st.lists(st.tuples(st.integers(-5, 25), st.integers(1, 8))))
def test_the_gaps_are_exactly_the_hours_that_no_event_takes(taken):
    def at(hour):
        return datetime(2027, 3, 1, tzinfo=UTC) + timedelta(hours=hour)

    events = [Event("", Span(at(start), at(start + length))) for start, length in taken]
    found = gaps(Span(at(0), at(20)), events, timedelta(hours=1))
    free = [hour for hour in range(-9, 40) for gap in found if gap.start <= at(hour) < gap.end]
    assert free == [hour for hour in range(20) if not any(0 <= hour - start < length for start, length in taken)]


async def test_google_calendar_through_composio(app, composio):
    def timed(name, hour, **more):
        edges = {"start": {"dateTime": f"2027-03-01T{hour}:00:00Z"}, "end": {"dateTime": f"2027-03-01T{hour}:45:00Z"}}
        return {"id": f"id-{name}", "summary": name, **edges, **more}

    whole = {"start": {"date": "2027-03-01"}, "end": {"date": "2027-03-02"}, "transparency": "transparent"}
    declined = timed("No", 12, attendees=[{"self": True, "responseStatus": "declined"}])
    first = {"items": [timed("Board", 10), declined, {"id": "broken"}], "nextPageToken": "2"}
    second = {"items": [timed("Fair", 10, **whole)]}
    lists = composio("GOOGLECALENDAR_EVENTS_LIST", first, second, {"items": [timed("Board", 10)]})
    made, moved, deleted = (composio(f"GOOGLECALENDAR_{verb}_EVENT", {}) for verb in ("CREATE", "PATCH", "DELETE"))
    await app.start(OWNER_TIMEZONE="Europe/Paris")

    assert await listed(app, "2027-03-01") == [
        "- Mon 1 Mar, all day: Fair",
        "- Mon 1 Mar 11:00–11:45: Board",
        "1 more could not be read; see your calendar.",
    ]
    assert lists[0]["timeMin"] == "2027-02-28T23:00:00+00:00" and lists[1]["pageToken"] == "2"
    added = await use(app, "add_event", title="Plan", start="2027-03-01T10:00", end="2027-03-01T11:30", approved=True)
    wanted = {"start_datetime": "2027-03-01T10:00:00", "timezone": "Europe/Paris", "event_duration_minutes": 30}
    assert "clashes" in added.text and wanted.items() <= made[0].items()
    board = {"title": "Board", "start": "2027-03-01T11:00", "approved": True}
    await use(app, "move_event", **board, new_start="2027-03-01T15:00", new_end="2027-03-01T16:00")
    await use(app, "delete_event", **board)
    assert (
        moved[0]["end_time"] == "2027-03-01T16:00:00" and moved[0]["event_id"] == deleted[0]["event_id"] == "id-Board"
    )
