"""The tools that ask the graph and the summary tree."""

import re
import time
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated

from pydantic import Field
from sqlalchemy import select

from agent.assistant import Assistant
from agent.ledger import Account
from agent.policy import Who
from agent.prompt import memory_line
from agent.tool import Tool
from memory.events import Kind
from memory.graph import Entity, Fact, Graph
from memory.graph.names import Scope
from memory.recall import Hit
from memory.summaries import PREFERENCES, ROOT, Node, Summaries
from memory.tables.log import events
from tools import Context, Fault, Result, Risk, tool
from tools.packs.graph.worker import model_for

LISTED = 40
EXCERPT_CHARS = 200
RECENT_IDS = 50_000  # how far back in the log the recent events are sought


def lookups(assistant: Assistant, summary_after: int) -> list[Tool]:
    graph, summaries = Graph(assistant.database), Summaries(assistant.database)
    lookup = tool(risk=Risk.READ, trusted=True, reach=Who.MEMBER)

    def day(when: float) -> str:
        return datetime.fromtimestamp(when, assistant.settings.owner.timezone).date().isoformat()

    def line(fact: Fact) -> str:
        notes = [f"since {fact.since}" if fact.since else "", "" if fact.current else "no longer so"]
        return f'- {", ".join(filter(None, [fact.text, *notes]))} (#{fact.event}, {day(fact.time)}: "{fact.quote}")'

    async def find(name: str, scope: Scope) -> list[Entity]:
        if found := await graph.find(name, scope):
            return found
        if await graph.find(name, Scope(scope.audience, True)):
            raise Fault(f"Only untrusted sources mention {name[:80]!r}; set `untrusted` to see them.")
        raise Fault(f"The graph has nothing on {name[:80]!r}; `recall` searches all that was said.")

    @lookup
    async def look_up_entity(context: Context, name: str, untrusted: bool = False) -> Result:
        """What is known of a person, organisation, place, project or topic. "me" is the owner."""
        scope, lines = _scope(context, untrusted), []
        for entity in (found := await find(name, scope)):
            others = [
                alias
                for alias in await graph.aliases(entity.id)
                if not entity.label.startswith(f"{alias} (") and alias != entity.label
            ]
            lines.append(f"{_heading(entity)}{'; also called ' if others else ''}{', '.join(others)}")
            stated = await graph.facts(entity.id, scope)
            quoted = {fact.quote for fact in stated}
            lines += map(line, stated)
            lines += [
                f'- {day(when)}: "{said}"' for when, said in await graph.quotes(entity.id, scope) if said not in quoted
            ]
        if (withheld := len(await graph.find(name, Scope(scope.audience, True))) - len(found)) > 0:
            lines.append(f"({withheld} more from untrusted sources.)")
        return _result(lines, found)

    @lookup
    async def how_related(context: Context, one: str, other: str, untrusted: bool = False) -> Result:
        """The chains of relationships between two entities."""
        scope = _scope(context, untrusted)
        starts, ends = [[entity.id for entity in await find(name, scope)] for name in (one, other)]
        chains = await graph.paths(starts, ends, scope)
        lines = ["\n".join(map(line, chain)) + "\n" for chain in chains] or ["No relationship between them is known."]
        return _result(lines, [fact for chain in chains for fact in chain])

    @lookup
    async def neighbourhood(
        context: Context, name: str, depth: Annotated[int, Field(ge=1, le=3)] = 2, untrusted: bool = False
    ) -> Result:
        """Who and what is linked to an entity, within some steps."""
        scope, lines = _scope(context, untrusted), []
        for entity in (found := await find(name, scope)):
            near = await graph.neighbourhood(entity.id, scope, depth, LISTED)
            lines += [_heading(entity), *map(line, near.relationships[:LISTED])]
        return _result(lines, found)

    @lookup
    async def list_entities(context: Context, kind: str = "", untrusted: bool = False) -> Result:
        """The most mentioned entities, or those of a kind: person, organisation, place, project, tool or topic."""
        found = await graph.top(_scope(context, untrusted), LISTED, kind.lower())
        return _result([f"- {_heading(entity)}" for entity in found] or ["None yet."], found)

    async def nodes_for(about: str, scope: Scope) -> list[Node | None]:
        if re.fullmatch(r"\d{4}(-\d\d)?", about):
            return [await summaries.node(f"{'month' if '-' in about else 'year'}:{about}", scope)]
        if about.lower() in ("", "everything", ROOT, PREFERENCES):
            return [await summaries.node(PREFERENCES if about.lower() == PREFERENCES else ROOT, scope)]
        return [await summaries.of_entity(entity.id) for entity in await find(about, scope)]

    @lookup
    async def memory_summary(context: Context, about: str = "", untrusted: bool = False) -> Result:
        """A summary of an entity, a topic, a month (2025-03), a year, "preferences", or by default everything."""
        write = model_for(assistant, Account.of(context.thread, context.profile.budget, "memory summary"))
        nodes, lines = [node for node in await nodes_for(about.strip(), _scope(context, untrusted)) if node], []
        for node in nodes:
            if not node.text or node.stale >= summary_after:
                lines.append(f"{node.title}: {await summaries.refresh(node, write) or 'nothing is known.'}")
            else:
                since = f" (Written {day(node.written or 0)}; changes since: {node.stale}.)" if node.stale else ""
                lines.append(f"{node.title}: {node.text}{since}")
        return Result(
            "\n".join(lines) or "There is no summary of that yet.", any(node.scope.untrusted for node in nodes)
        )

    @lookup
    async def recent_events(
        context: Context, hours: Annotated[float, Field(gt=0, le=1e6)] = 48, untrusted: bool = False
    ) -> Result:
        """The latest messages, replies, facts and notes, on every channel."""
        scope, zone = _scope(context, untrusted), assistant.settings.owner.timezone
        newest = select(events.c.id).order_by(events.c.id.desc()).limit(1).correlate(None).scalar_subquery()
        query = select(events).where(
            events.c.id > newest - RECENT_IDS,
            events.c.kind.in_((Kind.MESSAGE, Kind.REPLY, Kind.FACT, Kind.NOTE)),
            events.c.time >= time.time() - hours * 3600,
            scope.sees(events),
        )
        found = await assistant.log.select(query.order_by(events.c.id.desc()).limit(LISTED // 2))
        lines = [memory_line(Hit(event, 0, min(len(event.text), EXCERPT_CHARS)), zone) for event in reversed(found)]
        return Result("\n".join(lines) or "Nothing in that time.", any(event.untrusted for event in found))

    return [look_up_entity, how_related, neighbourhood, list_entities, memory_summary, recent_events]


def _scope(context: Context, untrusted: bool) -> Scope:
    """Outside the owner's memory every row is untrusted."""
    return Scope(context.thread.audience, untrusted or not context.thread.who.reaches(Who.CALLER))


def _heading(entity: Entity) -> str:
    return f"{entity.label}: {entity.kind}, mentions: {entity.mentions}{', from untrusted sources' * entity.untrusted}"


def _result(lines: list[str], shown: Iterable[Entity | Fact]) -> Result:
    return Result("\n".join(lines).strip(), untrusted=any(each.untrusted for each in shown))
