"""What was said, by conversation and date. `recall` ranks by relevance; this lists in order."""

from datetime import date, datetime, time
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlalchemy import ColumnElement, func, or_, select

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Who
from memory.events import Event, Kind, visible_to
from memory.tables.log import events
from tools import Context, Result, Risk, tool

PAGE = 20
LINE_CHARS = 300
SPOKEN = or_(events.c.kind.in_((Kind.MESSAGE, Kind.REPLY)), events.c.source == "meeting")


def build(assistant: Assistant) -> Pack:
    @tool(risk=Risk.READ, trusted=True, reach=Who.MEMBER)
    async def search_history(
        context: Context,
        words: Annotated[str, Field(max_length=200)] = "",
        conversation: str = "",
        since: date | None = None,
        until: date | None = None,
        untrusted: bool = False,
        page: Annotated[int, Field(ge=1, le=100_000)] = 1,
    ) -> Result:
        """List past messages that hold all the words; page 1 has the newest. `conversation` is `this`, an id, or a
        source such as telegram or meeting. `untrusted` adds what outsiders wrote."""
        thread, zone = context.thread, assistant.settings.owner.timezone
        wanted = [SPOKEN, visible_to(thread.audience, events.c.audience), *map(_holds, words.split())]
        if conversation:
            name = thread.id if conversation == "this" else conversation
            wanted.append(or_(events.c.thread == name, events.c.source == name.lower()))
        if since:
            wanted.append(events.c.time >= datetime.combine(since, time.min, zone).timestamp())
        if until:
            wanted.append(events.c.time <= datetime.combine(until, time.max, zone).timestamp())
        if context.turn:  # the question itself is not history
            wanted.append(events.c.id != context.turn)

        withheld = 0
        if not untrusted and thread.who.reaches(Who.CALLER):  # all that a member writes is untrusted
            withheld = await assistant.database.value(select(func.count()).where(*wanted, events.c.untrusted))
            wanted.append(~events.c.untrusted)
        newest = select(events).where(*wanted).order_by(events.c.time.desc(), events.c.id.desc())
        found = await assistant.log.select(newest.offset((page - 1) * PAGE).limit(PAGE + 1))
        shown = found[:PAGE]
        lines = [_line(event, zone) for event in reversed(shown)] or ["Nothing found."]
        lines += [f"(Older ones are on page {page + 1}.)"] if len(found) > PAGE else []
        lines += [f"({withheld} more from untrusted sources.)"] if withheld else []
        return Result("\n".join(lines), untrusted=any(event.untrusted for event in shown))

    return Pack("history", "chats by date", tools=[search_history])


def _holds(word: str) -> ColumnElement[bool]:
    """SQLite ignores the case of ASCII letters only, so the usual forms of other words are spelled out."""
    forms = {word} if word.isascii() else {word, word.lower(), word.title(), word.upper()}
    text = events.c.text
    return or_(*((text.icontains if word.isascii() else text.contains)(form, autoescape=True) for form in forms))


def _line(event: Event, zone: ZoneInfo) -> str:
    text = " ".join(event.text[:LINE_CHARS].split())
    cut = f"… (part of #{event.id})" if len(event.text) > LINE_CHARS else ""
    return f"{datetime.fromtimestamp(event.time, zone):%Y-%m-%d %H:%M} [{event.thread}] {event.speaker}: {text}{cut}"
