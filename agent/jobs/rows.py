"""Reads and writes the job tables, within the caller's transaction."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, exists, func, select

from agent import threads
from agent.jobs.job import OPEN, JobState, NoSuchJob, Run, RunState, Stored, decode, thread_id
from agent.jobs.triggers import Trigger
from agent.outbox import Delivery
from agent.tables.jobs import jobs, runs
from agent.tables.outbox import outbox
from agent.tables.threads import threads as thread_rows
from memory.events import Kind
from memory.tables.log import events

KEPT_RUNS = 50
LATE_SECONDS = 120
_RAW = (Kind.INTENT, Kind.RESULT, Kind.RECEIPT)
_WORST_FIRST = (Delivery.FAILED, Delivery.UNKNOWN, Delivery.DROPPED, Delivery.SENDING, Delivery.WAITING, Delivery.SENT)


def find_jobs(connection: Connection, where: ColumnElement[bool], limit: int | None = None) -> list[Stored]:
    """What is due soonest comes first, and then the newest."""
    newest = select(func.max(runs.c.id)).where(runs.c.job == jobs.c.id).scalar_subquery().label("last")
    query = select(jobs, events.c.text, events.c.data, newest).join(events, events.c.id == jobs.c.event).where(where)
    found = connection.execute(query.order_by(jobs.c.next_run.nulls_last(), jobs.c.id.desc()).limit(limit)).all()
    ran = [row.last for row in found if row.last]
    batches = (ran[start : start + 500] for start in range(0, len(ran), 500))
    last = {run.id: run for batch in batches for run in find_runs(connection, runs.c.id.in_(batch))}
    places = {name: threads.load(connection, name) for name in {row.destination for row in found} if name}
    return [
        Stored(
            row.id,
            decode(row.text, row.data, places.get(row.destination)),
            Trigger(**row.trigger),
            JobState(row.state),
            *(row.approved, row.next_run, row.created, row.failures, row.alarm, row.seen),
            last.get(row.last),
        )
        for row in found
    ]


def find_job(connection: Connection, number: int) -> Stored:
    if not (0 < number < 2**63 and (found := find_jobs(connection, jobs.c.id == number))):
        raise NoSuchJob(f"There is no job {number}; /schedules and /jobs list them.")
    return found[0]


def find_runs(connection: Connection, where: ColumnElement[bool]) -> list[Run]:
    query = select(runs, events.c.text, events.c.untrusted).outerjoin(events, events.c.id == runs.c.outcome)
    found = connection.execute(query.where(where).order_by(runs.c.id.desc())).all()
    pieces: dict[int, list[Row[*tuple[Any, ...]]]] = {}
    if sent := [row.message for row in found if row.message]:
        for piece in connection.execute(select(outbox).where(outbox.c.event.in_(sent))):
            pieces.setdefault(piece.event, []).append(piece)
    return [
        Run(
            *(row.id, row.job, row.slot, RunState(row.state), row.due, row.late, row.attempts, row.progress),
            *(row.finished, row.text or "", bool(row.untrusted)),
            *(_delivery(pieces.get(row.message, ())) if row.message else (None, None)),
        )
        for row in found
    ]


def _delivery(pieces: Sequence[Row[*tuple[Any, ...]]]) -> tuple[str, str | None]:
    """A local thread has no queue: its history is the delivery."""
    worst = min(pieces, key=lambda piece: _WORST_FIRST.index(piece.state), default=None)
    return (worst.state, worst.error) if worst else (Delivery.SENT, None)


def add_run(connection: Connection, job: int, slot: float, now: float) -> bool:
    """A slot has one run, and a job one run at a time."""
    if connection.scalar(select(exists().where(runs.c.job == job, (runs.c.slot == slot) | runs.c.state.in_(OPEN)))):
        return False
    row = {"job": job, "slot": slot, "state": RunState.PENDING, "due": slot, "late": now - slot > LATE_SECONDS}
    connection.execute(runs.insert(), row)
    return True


def change_job(connection: Connection, number: int, **values: Any) -> None:
    connection.execute(jobs.update().where(jobs.c.id == number).values(values))


def move_job(connection: Connection, number: int, old: float, new: float | None) -> bool:
    """Fails if somebody else has moved, paused or cancelled the job meanwhile."""
    unchanged = (jobs.c.id == number) & (jobs.c.next_run == old)
    return bool(connection.execute(jobs.update().where(unchanged).values(next_run=new)).rowcount)


def change_run(connection: Connection, number: int, **values: Any) -> bool:
    """Does nothing to a run that has ended."""
    still_open = (runs.c.id == number) & runs.c.state.in_(OPEN)
    return bool(connection.execute(runs.update().where(still_open).values(values)).rowcount)


def prune(connection: Connection, job: int) -> None:
    """Drops old runs and their raw results. What was said or sent stays in memory."""
    old = select(runs.c.id).where(runs.c.job == job).order_by(runs.c.id.desc()).offset(KEPT_RUNS)
    for number in connection.scalars(old).all():
        within = events.c.thread == thread_id(number)
        connection.execute(runs.delete().where(runs.c.id == number))
        connection.execute(events.delete().where(within, events.c.turn.is_(None), events.c.kind.in_(_RAW)))
        connection.execute(thread_rows.delete().where(thread_rows.c.id == thread_id(number), ~exists().where(within)))
