"""Receipts and lists. Code writes them from what is stored, so they cannot promise what does not exist."""

from datetime import datetime
from zoneinfo import ZoneInfo

from agent.clock import spell
from agent.jobs import JobState, RunState, Say, Stored, Task, Watch
from agent.jobs.job import OBJECTIVE, OPEN
from agent.jobs.store import LIVE
from agent.taint import defuse


def noun(stored: Stored) -> str:
    if stored.job.source == OBJECTIVE:
        return "Objective"
    return {Say: "Reminder", Task: "Task", Watch: "Watcher"}.get(type(stored.job.action), "Job")


def label(stored: Stored) -> str:
    return defuse(stored.job.label) if stored.job.untrusted else stored.job.label


def receipt(stored: Stored, zone: ZoneInfo) -> str:
    job, trigger = stored.job, stored.trigger
    head = f"{noun(stored)} {stored.id} ({label(stored)})"
    if stored.state is not JobState.ACTIVE:
        return f"{head} is {stored.state}."
    if stored.next_run is None or trigger.immediate:
        return f"{head} is under way."
    first = spell(stored.next_run, zone)
    parts = [f"{head} runs {job.when}; next on {first}." if trigger.recurring else f"{head} is set for {first}."]
    parts.append(f"It ends on {spell(trigger.until, zone)}." if trigger.until else "")
    parts.append(trigger.assumed)
    if job.channel:
        parts.append(f"It comes by {job.channel}.")
    if job.budget is not None:
        parts.append(f"A run may spend up to ${job.budget:.2f}.")
    return " ".join(filter(None, parts))


def line(stored: Stored, zone: ZoneInfo) -> str:
    job, run = stored.job, stored.last
    facts = [job.when] if stored.trigger.recurring else []
    if stored.state is JobState.PAUSED:
        facts.append("paused")
    if stored.next_run:
        facts.append(f"next {spell(stored.next_run, zone)}")
    if stored.trigger.until and stored.state in LIVE:
        facts.append(f"ends {spell(stored.trigger.until, zone)}")
    if stored.alarm:
        facts.append("its condition holds")
    if run and run.state in OPEN:
        facts.append("waiting for approval" if run.state is RunState.WAITING else run.state)
        facts += [run.progress, f"attempt {run.attempts + 1}" if run.attempts else ""]
    elif run:
        facts.append(f"last run {run.state} {datetime.fromtimestamp(run.finished or run.slot, zone):%a %d %b %H:%M}")
        facts.append(f"delivery {run.delivery}" if run.delivery else "")
    elif stored.state is JobState.CANCELLED:
        facts.append("cancelled")
    return f"- {noun(stored)} {stored.id}: {label(stored)} ({'; '.join(filter(None, facts))})"
