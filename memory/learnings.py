"""What the owner has corrected, and problems that were solved."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from memory.events import Event
from memory.graph.names import Scope, key_of, source_row
from memory.summaries import PREFERENCES, ROOT, emptied, touch
from memory.tables.learnings import learnings
from memory.tables.summaries import summaries

MOST_READ = 500


@dataclass(frozen=True, slots=True)
class Learning:
    text: str
    tool: str = ""
    topic: str = ""
    solution: bool = False  # to the problem that `topic` states
    event: int = 0
    id: int = 0

    @property
    def line(self) -> str:
        return f"{self.topic}: {self.text}" if self.topic else self.text


def read_learnings(connection: Connection, scope: Scope) -> list[Learning]:
    """The newest first."""
    columns = (learnings.c[name] for name in ("text", "tool", "topic", "solution", "event", "id"))
    query = select(*columns).where(scope.holds(learnings)).order_by(learnings.c.time.desc(), learnings.c.id.desc())
    return [Learning(*row) for row in connection.execute(query.limit(MOST_READ))]


def learn(connection: Connection, event: Event, quote: str, new: Learning) -> None:
    """A repeat adds no row, but makes the learning the newest again."""
    scope = Scope.of(event)
    for old in connection.execute(select(learnings).where(scope.holds(learnings))).all():
        if (old.event, old.quote) == (event.id, quote):
            return
        if (key_of(old.text), key_of(old.topic)) == (key_of(new.text), key_of(new.topic)):
            if old.time > event.time:
                return
            connection.execute(learnings.delete().where(learnings.c.id == old.id))
    row = {"text": new.text, "tool": new.tool, "topic": new.topic, "solution": new.solution}
    connection.execute(learnings.insert(), row | source_row(event, quote))
    if not new.solution:
        touch(connection, scope, [[PREFERENCES, ROOT]])


def unlearn(connection: Connection, number: int, scope: Scope) -> bool:
    if dropped := connection.execute(
        learnings.delete().where(learnings.c.id == number, scope.holds(learnings))
    ).rowcount:
        above = summaries.update().where(summaries.c.key.in_((PREFERENCES, ROOT)), scope.holds(summaries))
        connection.execute(above.values(emptied()))
    return bool(dropped)
