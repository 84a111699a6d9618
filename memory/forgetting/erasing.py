"""Takes events out of the log."""

from collections.abc import Collection

from sqlalchemy import Connection

from memory.batches import batches
from memory.events import OWNER, Kind
from memory.forgetting.matching import IMPORTED, OF_A_TURN, WRITTEN, Selection, stream
from memory.tables.log import events, files

BLANK = "[forgotten]"


def erase(connection: Connection, selection: Selection, whole_threads: Collection[str] = ()) -> None:
    """A turn's own events are emptied, so that its thread stays a valid history. All others are deleted."""
    for batch in batches(selection.events):
        connection.execute(files.delete().where(files.c.event.in_(batch)))
        emptied, keys = set(), []
        for event in [*stream(connection, events.c.id.in_(batch), ~IMPORTED)]:
            if event.kind in OF_A_TURN and event.turn and event.thread not in whole_threads:
                data = {name: value for name, value in event.data.items() if name not in (*WRITTEN, "files")}
                if "calls" in data:
                    data["calls"] = [{**call, "arguments": "{}"} for call in data["calls"]]
                connection.execute(events.update().where(events.c.id == event.id).values(text=BLANK, data=data))
                emptied.add(event.id)
            elif event.key and event.kind != Kind.RESULT:
                keys.append(event.key)
        connection.execute(events.delete().where(events.c.id.in_(set(batch) - emptied)))
        # A key outlives its event, or a service that delivers the message again would bring it back.
        used = {"thread": "@forgotten", "kind": Kind.INTENT, "text": "", "audience": OWNER, "untrusted": False}
        for key in keys:
            connection.execute(events.insert(), {**used, "key": key, "source": "", "time": 0, "data": {}})
    for thread in selection.threads:
        connection.execute(events.delete().where(events.c.thread == thread, events.c.kind == Kind.SUMMARY))
