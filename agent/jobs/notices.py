"""Decides what an outcome is worth saying. All of it is code, so that silence and bad news cost no model call."""

import re
from dataclasses import dataclass

from agent.jobs.actions import Outcome
from agent.jobs.job import OBJECTIVE, Call, Stored, Task, Watch
from agent.questions import fenced

WATCHER_PATIENCE = 3  # failed checks in a row before the watcher counts as broken
SHOWN_CHARS = 1200
_UNMARKED = str.maketrans("‘’“”|", "''\"\" ", "*`[]\u00ad\u200b")


@dataclass(frozen=True, slots=True)
class Notice:
    text: str = ""
    failures: int = 0
    alarm: bool = False
    seen: str | None = None  # the new text to compare with, if it has changed
    quotes: bool = True  # the text holds some of the outcome


def notice_for(stored: Stored, outcome: Outcome, seen: str | None) -> Notice:
    job, action = stored.job, stored.job.action
    watching = isinstance(action, Watch)
    expected = isinstance(action, Watch) and action.condition == "fails" and not outcome.final
    patience = WATCHER_PATIENCE if watching else 1
    name = f"{'Watcher' if watching else 'Job'} {stored.id} ({job.label})"
    if outcome.failed and not expected:
        failures = max(stored.failures + 1, patience if outcome.final else 0)
        text = f"{name} {'is broken' if watching else 'failed'}: {outcome.text[:SHOWN_CHARS]}"
        if again := stored.trigger.recurring and not (stored.trigger.until and stored.next_run is None):
            text += "\n\nIt stays scheduled, and I will tell you when it works again."
        else:
            text += f"\n\n`/jobs run {stored.id}` tries it again."
        first = stored.failures < patience <= failures
        return Notice(text if first or not again else "", failures, stored.alarm)

    if isinstance(action, Watch):
        notice = _watched(name, action, outcome, seen, stored.alarm)
    elif isinstance(action, Call) and action.only_changes:
        notice = Notice() if outcome.text == seen else Notice(outcome.text, seen=outcome.text)
    elif isinstance(action, Task) and action.silent:
        notice = Notice()
    elif isinstance(action, Task) and job.source == OBJECTIVE:
        notice = Notice(f"Objective {stored.id} ({job.label}) is done.\n\n{outcome.text}")
    else:
        notice = Notice(outcome.text)
    if stored.failures >= patience and stored.trigger.recurring and not notice.text:
        return Notice(f"{name} works again.", 0, notice.alarm, notice.seen, quotes=False)
    return notice


def _watched(name: str, watch: Watch, outcome: Outcome, seen: str | None, alarm: bool) -> Notice:
    if watch.condition == "changes":
        lines = [line for each in outcome.text.splitlines() if (line := " ".join(each.split()))]
        text = "\n".join(line for line in lines if _shows(line, watch.phrase))
        if seen is None or text == seen:
            return Notice(seen=text if seen is None else None)
        return Notice(f"{name}: it has changed.\n\n{fenced(_difference(seen, text))}", seen=text)
    if watch.condition == "fails":
        holds = outcome.failed
        news = f"it is down. {outcome.text[:SHOWN_CHARS]}" if holds else "it is back up."
    else:
        present = _shows(outcome.text, watch.phrase)
        holds = present == (watch.condition == "contains")
        news = f'it {"now shows" if present else "no longer shows"} "{watch.phrase}".'
    return Notice(f"{name}: {news}" if holds != alarm else "", alarm=holds, quotes=outcome.failed)


def _shows(text: str, phrase: str) -> bool:
    """A page comes as Markdown, whose marks may fall within the phrase."""
    bare = _plain(phrase.translate(_UNMARKED))
    unlinked = re.sub(r"\]\([^()]*\)", "", text)
    return _plain(phrase) in _plain(text) or bool(bare and bare in _plain(unlinked.translate(_UNMARKED)))


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _difference(old: str, new: str) -> str:
    before, after = set(old.splitlines()), set(new.splitlines())
    changed = [f"- {line}" for line in old.splitlines() if line not in after][:10]
    changed += [f"+ {line}" for line in new.splitlines() if line not in before][:10]
    return "\n".join(line[: SHOWN_CHARS // 5] for line in changed) or "The same lines, in another order."
