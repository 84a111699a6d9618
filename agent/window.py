"""A thread as the log has it now: its recent history, and what is still to be answered."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from sqlalchemy import Connection, bindparam, func, select

from agent import threads
from agent.tables.threads import pending
from agent.threads import Thread
from memory.events import Event, Kind
from memory.log import fetch
from memory.recall import Hit
from memory.tables.log import events

SAID = (Kind.STEP, Kind.REPLY)

_PENDING = (
    select(events)
    .join(pending)
    .where(pending.c.thread == bindparam("thread"), pending.c.urgent == bindparam("urgent"))
    .order_by(pending.c.event)
)
_HISTORY = (
    select(events)
    .where(events.c.thread == bindparam("thread"), events.c.id >= bindparam("start"))
    .where(func.coalesce(events.c.turn, events.c.id) >= bindparam("start"))
    .where(*(events.c.kind != kind for kind in (Kind.COMMAND, Kind.RECEIPT, Kind.INTENT, Kind.FACT, Kind.NOTE)))
    .order_by(events.c.id)
)
_BY_IDS = select(events).where(events.c.id.in_(bindparam("ids", expanding=True)))


def call_key(step: Event, index: int) -> str:
    return f"call:{step.id}:{index}"


def result_key(key: str) -> str:
    return f"result:{key}"


@dataclass(slots=True)
class Exchange:
    """One request to the model and its answer. Inputs stand where the model heard them, not where they arrived."""

    heard: list[Event]
    recalled: list[Hit] = field(default_factory=list)
    withheld: int = 0
    said: Event | None = None  # none yet, in the exchange that is about to happen
    results: list[Event | None] = field(default_factory=list)  # one for each call; None if it has not finished
    events: list[Event] = field(init=False)  # all of the above, in order

    def __post_init__(self) -> None:
        self.events = [*filter(None, (*self.heard, self.said, *self.results))]

    @property
    def turn(self) -> int:
        return (self.said.turn or self.said.id) if self.said else self.heard[0].id


@dataclass(slots=True)
class Window:
    thread: Thread
    pending: list[Event]
    summary: Event | None = None
    past: list[Exchange] = field(default_factory=list)
    steps: list[Exchange] = field(default_factory=list)  # of the turn under way

    @property
    def inputs(self) -> list[Event]:
        """What the next reply answers. A queued command, and all behind it, waits for the turn to end."""
        return list(takewhile(lambda event: event.kind != Kind.COMMAND, self.pending))

    @property
    def taken(self) -> list[Event]:
        return [event for step in self.steps for event in step.heard]

    @property
    def fresh(self) -> list[Event]:
        taken = {event.id for event in self.taken}
        return [event for event in self.inputs if event.id not in taken]

    @property
    def turn(self) -> int:
        return self.pending[0].id


def load_queue(connection: Connection, thread_id: str, urgent: bool) -> Window | None:
    """The window, if the queue holds anything. A command needs no history, so it gets none."""
    waiting = fetch(connection, _PENDING, thread=thread_id, urgent=urgent)
    if not waiting or not (thread := threads.load(connection, thread_id)):
        return None
    return Window(thread, waiting) if waiting[0].kind == Kind.COMMAND else load(connection, thread, waiting)


def load(connection: Connection, thread: Thread, waiting: Sequence[Event] = ()) -> Window:
    window = Window(thread, list(waiting))
    history = fetch(connection, _HISTORY, thread=thread.id, start=thread.window_start)
    known = {event.id: event for event in history}
    results = {event.key: event for event in history if event.kind == Kind.RESULT}
    if wanted := [span[0] for event in history for span in event.data.get("recalled", ())]:
        known |= {event.id: event for event in fetch(connection, _BY_IDS, ids=wanted)}
    for event in history:
        if event.kind in SAID:
            data = event.data
            exchange = Exchange(
                [known[taken] for taken in data.get("heard", ()) if taken in known],
                [Hit(known[source], start, end) for source, start, end in data.get("recalled", ()) if source in known],
                data.get("withheld", 0),
                event,
                [results.get(result_key(call_key(event, index))) for index in range(len(data.get("calls", ())))],
            )
            under_way = waiting and event.turn == window.turn
            (window.steps if under_way else window.past).append(exchange)
        elif event.kind == Kind.SUMMARY:
            window.summary = event
    window.past.sort(key=lambda exchange: exchange.turn)  # something posted during a turn stands after it
    return window
