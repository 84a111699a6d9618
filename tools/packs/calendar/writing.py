"""Changing the calendar. An event is named by its title and start, so that an approval can be read.

A clash is told by its times alone. Its title may be an outsider's, and would taint the conversation.
"""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agent.mail import one_line
from agent.policy import Stakes
from agent.tool import Arguments, Tool
from tools import Context, Fault, Result, Risk, tool
from tools.packs.calendar.events import Event, Repeat, Span, clashes, moment, occurrences, read_span, read_time
from tools.packs.calendar.reading import Diary

Title = Annotated[str, Field(min_length=1, max_length=300)]
TOLD = 5


def tools(diary: Diary) -> list[Tool]:
    async def find(title: str, start: str) -> Event:
        at = moment(read_time(start, diary.zone), diary.zone)
        events = (await diary.days(diary.day(start), 1)).events
        found = [each for each in events if each.span.start == at and each.title.lower() == one_line(title).lower()]
        if not found:
            raise Fault("No event has that title and start; list_events shows them.")
        if len(found) > 1:
            raise Fault("Several events have that title and start, so the owner must change it in their calendar.")
        return found[0]

    async def clash(span: Span, repeat: Repeat = "never", moving: Event | None = None) -> str:
        spans = occurrences(span, repeat, diary.zone)
        agenda = await diary.agenda(Span(span.start, spans[-1].end))
        times = [each.span.spell(diary.zone) for each in clashes(spans, agenda.events) if each != moving]
        more = f" and {len(times) - TOLD} more" if times[TOLD:] else ""
        if times:
            return f"clashes with what you have on {'; '.join(times[:TOLD])}{more}"
        return "may clash with an event that could not be read" if agenda.unreadable else ""

    def receipt(done: str, span: Span, trouble: str = "", repeat: Repeat = "never") -> Result:
        told = f"{done} {span.spell(diary.zone)}{'' if repeat == 'never' else f', repeating {repeat}'}."
        return Result(told := f"{told} It {trouble}." if trouble else told, receipt=told)

    async def weigh_new(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        trouble = await clash(read_span(arguments["start"], arguments["end"], diary.zone), arguments["repeat"])
        return replace(stakes, question=trouble and f"it {trouble}")

    @tool(trusted=True, assess=weigh_new)
    async def add_event(
        title: Title,
        start: str,
        end: str,
        location: Annotated[str, Field(max_length=300)] = "",
        notes: Annotated[str, Field(max_length=5000)] = "",
        repeat: Repeat = "never",
    ) -> Result:
        """Add an event, or block time. Times are the owner's, like 2027-03-04T15:00. For all day, give the first
        and the last day."""
        span = read_span(start, end, diary.zone)
        trouble = await clash(span, repeat)
        await (await diary.backend()).add(Event(one_line(title), span, one_line(location), notes), repeat, diary.zone)
        return receipt("Added an event on", span, trouble, repeat)

    async def weigh_move(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        span = read_span(arguments["new_start"], arguments["new_end"], diary.zone)
        trouble = await clash(span, moving=await find(arguments["title"], arguments["start"]))
        return replace(stakes, question=trouble and f"it {trouble}")

    @tool(trusted=True, assess=weigh_move)
    async def move_event(title: Title, start: str, new_start: str, new_end: str) -> Result:
        """Move the event with this title and start. Of a series, only that occurrence moves."""
        span, event = read_span(new_start, new_end, diary.zone), await find(title, start)
        trouble = await clash(span, moving=event)
        await (await diary.backend()).move(event, span, diary.zone)
        return receipt("Moved the event to", span, trouble)

    async def weigh_deletion(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        await find(arguments["title"], arguments["start"])
        return stakes

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, assess=weigh_deletion)
    async def delete_event(title: Title, start: str) -> Result:
        """Delete the event with this title and start. Of a series, only that occurrence goes."""
        event = await find(title, start)
        await (await diary.backend()).delete(event)
        return receipt("Deleted the event on", event.span)

    return [add_event, move_event, delete_event]
