"""The owner's calendar."""

from datetime import time
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from agent.assistant import Assistant
from agent.pack import Pack
from agent.quiet import time_of_day
from agent.settings import Url
from memory.discovery import load
from memory.section import CommaList, Section
from tools.backends import OnDemand
from tools.composio import Composio, ComposioSettings
from tools.packs.calendar import reading, writing
from tools.packs.calendar.events import Backend

MISSING = "For your calendar, set CALDAV_URL, CALDAV_USERNAME and CALDAV_PASSWORD, or COMPOSIO_API_KEY."


class Server(Section):
    url: Url
    username: str
    password: Annotated[str, Field(repr=False)]
    calendars: CommaList[str]


class Settings(Section):
    caldav: Server
    composio: ComposioSettings
    day_start: Annotated[time, BeforeValidator(time_of_day)]
    day_end: Annotated[time, BeforeValidator(time_of_day)]


def build(assistant: Assistant, settings: Settings) -> Pack:
    server = settings.caldav
    ready = bool(server.url or settings.composio.api_key)
    missing = "" if ready else MISSING
    composio = Composio(settings.composio)

    async def connect() -> Any:
        if not server.url:
            return (await load("tools.packs.calendar.google")).GoogleCalendar(composio)
        module = await load("tools.packs.calendar.caldav")
        return module.CalDav(server, lambda: {assistant.settings.owner.email, server.username.lower()})

    backend: OnDemand[Backend] = OnDemand(connect, missing)
    diary = reading.Diary(assistant, backend)

    async def check() -> str:
        if not server.url and not await composio.accounts("googlecalendar"):
            return "Google Calendar is not connected at Composio; ask me to connect it"
        today = await diary.days(diary.day(), 1)
        return f"{'CalDAV' if server.url else 'Google Calendar through Composio'}; events today: {len(today.events)}"

    return Pack(
        "calendar",
        "events, free time" if ready else "",
        tools=[*reading.tools(diary, settings.day_start, settings.day_end), *writing.tools(diary)],
        missing=missing,
        check=check if ready else None,
        close=backend.close if server.url else composio.close,
    )
