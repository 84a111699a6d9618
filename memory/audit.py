"""Counts what memory holds, and checks that what is derived agrees with the log."""

from sqlalchemy import Connection, func, or_, select

from memory.blocks import BLOCK_CHARS, current
from memory.graph.names import key_of
from memory.tables.graph import entities, facts, mentions
from memory.tables.learnings import learnings
from memory.tables.log import events
from memory.tables.summaries import summaries

QUOTES_CHECKED = 5000  # of each table, the newest


def counts(connection: Connection) -> dict[str, int]:
    total = select(func.count())
    queries = {
        "events": total.select_from(events),
        "entities": total.where(entities.c.kind != "topic"),
        "topics": total.where(entities.c.kind == "topic"),
        "relationships": total.where(facts.c.object.is_not(None)),
        "other facts": total.where(facts.c.object.is_(None)),
        "summaries": total.where(summaries.c.text != ""),
        "learnings": total.select_from(learnings),
    }
    found = {name: connection.scalar(query) or 0 for name, query in queries.items()}
    return found | {"core blocks": sum(bool(version.lines) for version in current(connection).values())}


def problems(connection: Connection) -> dict[str, int]:
    """Every count should be zero."""
    sourceless = misfiled = misquoted = 0
    for table in (mentions, facts, learnings):
        total = select(func.count()).select_from(table.outerjoin(events))
        sourceless += connection.scalar(total.where(events.c.id.is_(None))) or 0
        differs = or_(table.c.audience != events.c.audience, table.c.untrusted != events.c.untrusted)
        misfiled += connection.scalar(total.where(differs)) or 0
        # The quote of a link is its target, which the importer may have taken out of the text.
        quoted = select(table.c.quote, events.c.text).join(events).where(events.c.data["links"].as_string().is_(None))
        rows = connection.execute(quoted.order_by(table.c.event.desc()).limit(QUOTES_CHECKED))
        misquoted += sum(key_of(quote) not in key_of(text) for quote, text in rows)
    mentioned = select(mentions.c.event).where(mentions.c.entity == entities.c.id).exists()
    return {
        "rows without a source event": sourceless,
        "rows whose audience or trust differs from their source's": misfiled,
        "quotes that are not in their source": misquoted,
        "entities that nothing mentions": connection.scalar(
            select(func.count()).select_from(entities).where(~mentioned)
        )
        or 0,
        "core blocks over their limit": sum(
            len(version.text) > BLOCK_CHARS for version in current(connection).values()
        ),
    }
