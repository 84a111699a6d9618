"""Which conversation a mail belongs to: one for each mail thread and identity."""

from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, select

from agent import threads
from agent.assistant import Assistant
from agent.mail import digest
from agent.policy import Who
from agent.threads import Thread
from memory.events import OWNER, Event, Kind
from memory.log import find
from memory.tables.log import events

NAME = "email"


def conversation(who: Who, address: str, mail_thread: str = "") -> Thread:
    """With no mail thread, the one that holds the mails which the assistant itself begins."""
    name = f"@{NAME}:{who}:{address}" + (f":{digest(mail_thread)}" if mail_thread else "")
    return Thread(name, NAME, address, who, OWNER if who is Who.OWNER else name)


async def recent(assistant: Assistant, thread_id: str, *kinds: Kind) -> list[Event]:
    """Newest first."""
    query = select(events).where(events.c.thread == thread_id, events.c.kind.in_(kinds))
    return await assistant.log.select(query.order_by(events.c.id.desc()).limit(60))


async def reply_fields(assistant: Assistant, event: Event) -> dict[str, Any]:
    """What keeps a message in its mail thread. One that answers nothing, such as a job's, follows the latest mail."""
    heard = [] if "origin" in event.data else await recent(assistant, event.thread, Kind.MESSAGE, Kind.COMMAND)
    return next((dict(found.data["origin"]["reply"]) for found in (event, *heard) if "origin" in found.data), {})


async def note_opening(assistant: Assistant, event: Event, mail_thread: str) -> None:
    if sent_in := await assistant.threads.get(event.thread):
        await assistant.state.set(_opening(conversation(sent_in.who, sent_in.address, mail_thread)), event.id)


async def adopt_opening(assistant: Assistant, thread: Thread) -> None:
    """When someone answers a mail that the assistant began, their conversation starts with that mail."""
    if (number := await assistant.state.get(key := _opening(thread))) is None:
        return
    if (opening := await assistant.log.get(number, OWNER)) and opening.kind == Kind.REPLY:
        copy = replace(opening, thread=thread.id, audience=thread.audience, key=key, turn=None, data={})

        def store(connection: Connection) -> None:
            threads.ensure(connection, thread)
            if not find(connection, key):
                assistant.log.add(connection, copy)

        await assistant.database.write(store)
    await assistant.state.set(key, None)


def _opening(thread: Thread) -> str:
    return f"email:opening:{digest(thread.id)}"
