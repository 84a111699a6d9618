"""The daily report. It holds counts and names of code's own, never text that a model or an outsider wrote."""

import time
from collections import Counter
from collections.abc import Mapping

from sqlalchemy import Connection, func, select

from agent.assistant import Assistant
from agent.clock import spell
from agent.jobs import RunState
from agent.outbox import Delivery
from agent.tables.jobs import jobs, runs
from agent.tables.outbox import outbox
from memory.events import Kind
from memory.tables.graph import facts, mentions
from memory.tables.log import events


async def report(assistant: Assistant, since: float) -> str:
    database = assistant.database
    recent = events.c.time >= since
    used, failed = Counter[str](), Counter[str]()
    for (data,) in await database.rows(select(events.c.data).where(recent, events.c.kind == Kind.RESULT)):
        name = data["tool"] if await assistant.registry.find(data.get("tool", "")) else "unknown tools"
        used[name] += not data.get("approval")
        failed[name] += bool(data.get("failed"))

    def count(connection: Connection) -> tuple[Mapping[str, int], ...]:
        total = func.count()
        found = select(total).select_from(facts.join(events)).where(recent)
        named = select(func.count(mentions.c.entity.distinct())).select_from(mentions.join(events)).where(recent)
        extracted = {"facts": found, "entities mentioned": named}
        unanswered = select(total).where(recent, events.c.kind == Kind.REPLY, events.c.data["failed"].as_boolean())
        lost = select(total).select_from(outbox.join(events)).where(recent)
        errors = {
            "turns that failed": unanswered,
            "messages not delivered": lost.where(outbox.c.state == Delivery.FAILED),
            "messages in doubt": lost.where(outbox.c.state == Delivery.UNKNOWN),
        }
        by_state = (
            select(jobs.c.state, total).where(jobs.c.state.in_(("active", "paused"))).group_by(jobs.c.state),
            select(runs.c.state, total).where(runs.c.finished >= since).group_by(runs.c.state),
        )
        return (
            *({name: connection.scalar(query) or 0 for name, query in each.items()} for each in (extracted, errors)),
            *({row[0]: row[1] for row in connection.execute(query)} for query in by_state),
        )

    extracted, errors, standing, ran = await database.read(count)
    broken = select(runs.c.job).where(runs.c.finished >= since, runs.c.state == RunState.FAILED).distinct().limit(20)
    troubles = [f"{number} {name}" for name, number in errors.items() if number]
    troubles += [f"{name} failed {number} of {used[name]} calls" for name, number in (+failed).most_common()]
    troubles += [f"job {number} failed (/jobs {number})" for (number,) in await database.rows(broken)]
    troubles += [
        f"the service {name} is failing" for name, state in assistant.supervisor.health.items() if state != "ok"
    ]
    by_model, by_source = [await assistant.ledger.report(since, column) for column in ("model", "source")]
    sections = {
        f"Cost: ${sum(row['cost'] for row in by_model):.4f}": [
            *(f"{row['model']}: ${row['cost']:.4f} in {row['calls']} calls" for row in by_model),
            *(f"for {row['source']}: ${row['cost']:.4f}" for row in by_source),
        ],
        "Tools": [f"{name}: {number}" for name, number in (+used).most_common()],
        "Memory extraction": [f"{name}: {number}" for name, number in extracted.items()],
        "Jobs": [
            *(f"{state}: {number}" for state, number in standing.items()),
            *(f"runs {state}: {number}" for state, number in ran.items()),
        ],
        "Errors": troubles,
    }
    head = f"The 24 hours to {spell(time.time(), assistant.settings.owner.timezone)}"
    parts = ("\n- ".join([f"**{title}**", *(lines or ["none"])]) for title, lines in sections.items())
    return "\n\n".join([head, *parts])
