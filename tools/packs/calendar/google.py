"""The owner's primary Google calendar, through Composio. No change sends mail to guests."""

from datetime import date, datetime
from typing import Any
from zoneinfo import ZoneInfo

from agent.mail import one_line
from memory.faults import Fault
from tools.composio import Composio
from tools.packs.calendar.events import RULES, Agenda, Event, Repeat, Span

PAGES = 20


class GoogleCalendar:
    def __init__(self, composio: Composio) -> None:
        self._composio = composio

    async def agenda(self, span: Span, zone: ZoneInfo) -> Agenda:
        query = {"calendarId": "primary", "singleEvents": True, "maxResults": 250, "timeZone": zone.key}
        query |= {"timeMin": span.start.isoformat(), "timeMax": span.end.isoformat()}
        events: list[Event | None] = []
        for _ in range(PAGES):
            page = await self._composio.execute("GOOGLECALENDAR_EVENTS_LIST", query)
            if not isinstance(page, dict) or "items" not in page:
                raise Fault("Composio's list of events is not in the form that Famulus knows.")
            events += [_event(item, zone) for item in page["items"] or () if not _is_off(item)]
            if not page.get("nextPageToken"):
                return Agenda([event for event in events if event], events.count(None))
            query["pageToken"] = page["nextPageToken"]
        raise Fault("There are too many events; ask for fewer days.")

    async def add(self, event: Event, repeat: Repeat, zone: ZoneInfo) -> None:
        start, end = _times(event.span, zone)
        hours, minutes = divmod(int((event.span.end - event.span.start).total_seconds()) // 60, 60)
        fields: dict[str, Any] = {"summary": event.title, "location": event.location, "description": event.notes}
        fields |= {"start_datetime": start, "end_datetime": end, "timezone": zone.key, "create_meeting_room": False}
        fields |= {"event_duration_hour": hours, "event_duration_minutes": minutes}  # some versions ignore the end
        await self._change("CREATE", fields | ({"recurrence": [f"RRULE:{RULES[repeat]}"]} if repeat in RULES else {}))

    async def move(self, event: Event, span: Span, zone: ZoneInfo) -> None:
        start, end = _times(span, zone)
        await self._change(
            "PATCH", {"event_id": event.handle, "start_time": start, "end_time": end, "timezone": zone.key}
        )

    async def delete(self, event: Event) -> None:
        await self._change("DELETE", {"event_id": event.handle})

    async def close(self) -> None:
        await self._composio.close()

    async def _change(self, verb: str, fields: dict[str, Any]) -> None:
        arguments = {"calendar_id": "primary", "send_updates": "none", **fields}
        await self._composio.execute(f"GOOGLECALENDAR_{verb}_EVENT", arguments)


def _times(span: Span, zone: ZoneInfo) -> tuple[str, str]:
    if span.all_day:
        raise Fault("Composio cannot write an all-day event; give a start time and an end time.")
    start, end = span.local(zone)
    return f"{start:%FT%T}", f"{end:%FT%T}"


def _is_off(item: dict[str, Any]) -> bool:
    declined = any(
        each.get("self") and each.get("responseStatus") == "declined" for each in item.get("attendees") or ()
    )
    return declined or item.get("status") == "cancelled"


def _event(item: dict[str, Any], zone: ZoneInfo) -> Event | None:
    def edge(given: dict[str, str]) -> date:
        return datetime.fromisoformat(given["dateTime"]) if given.get("dateTime") else date.fromisoformat(given["date"])

    try:
        span, handle = Span.of(edge(item["start"]), edge(item["end"]), zone), item["id"]
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    title, location, notes = (item.get(name) or "" for name in ("summary", "location", "description"))
    busy = item.get("transparency") != "transparent"
    return Event(one_line(title), span, one_line(location), one_line(notes, 1000), busy, handle)
