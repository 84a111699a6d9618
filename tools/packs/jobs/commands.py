"""/remind, /snooze, /schedules, /jobs and /cancel."""

import re
import time
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import select

from agent.assistant import Assistant
from agent.command import Command, command
from agent.jobs.phrases import FILLER, MONTH, WEEKDAY, Unreadable
from agent.jobs.store import IMMEDIATE
from agent.jobs.times import parse_when
from agent.policy import Who
from agent.tables.jobs import jobs as rows
from agent.tables.jobs import runs
from memory.tables.log import events
from tools import Context, Fault, Result

TIME_WORDS = 14  # the most that a time takes at either end of a reminder
STEERING = "N | pause N | resume N | run N | cancel N | snooze N WHEN | time N WHEN | text N TEXT | tell N TEXT"
_NUMBER = r"#?(\d{1,18})"
# How a time at the end begins, so that "for 10 minutes" stays a part of the message.
_HOUR = r"at|[\d:]+ ?[ap]m|\d+:\d\d|noon"
_DAY = (
    rf"tomorrow|tmrw?|tonight|\w+days?|(?!(?-i:sun\b))(?:{WEEKDAY})|\d\d?(?:st|nd|rd|th)? (?:of )?(?:{MONTH})"
    rf"|(?:{MONTH}) \d\d?(?:st|nd|rd|th)?|\d+[-/]\d+[-/]\d+"
)
_REPEAT = "every|each|daily"
_OWN_TIME = r"(?<!\bfor\s)(?<!\babout\s)(?<!\buntil\s)"  # "a table for 7pm" is not when to be reminded
_MORE_TIME = (  # the time goes on, unreadably
    r"[\s,]*(?:after next|except|until|and|or|at \d+(?::\d\d| ?[ap]m)"
    rf"|(?:starting|beginning|from) (?:on|next|{_DAY}|{_HOUR})|this (?:week|month)(?=\s)"
    r"|(?:utc|gmt) ?[+-]\d+|cst|(?-i:IST)|ae[sd]t|nz[sd]t|ees?t|sgt|hkt|msk)\b"
)
_OFFSET = r"(?i)(?!every|each|the)\w+ (?:min|minute|hour|day|week)s? (?:before|after)\b"  # not counted from now
_NO_OTHER_DAY = "(?!,? (?:tomorrow|tonight|today))"  # "pay the bill of 5 March tomorrow"
_OPENING = rf"{_HOUR}|(?:{_DAY}){_NO_OTHER_DAY}|{_REPEAT}|on|in|next|this|weekly|monthly|hourly|weekends"


def commands(assistant: Assistant) -> list[Command]:
    run = assistant.executor.run

    @command("remind", "Work", usage="WHEN TEXT", reach=Who.MEMBER, everyday=True)
    async def remind(context: Context, argument: str) -> Result:
        """Set a reminder, as in /remind tomorrow at 9am to call the bank."""
        when, message = split_reminder(argument, time.time(), assistant.settings.owner.timezone)
        return await run("schedule", {"when": when, "message": message}, context)

    @command("snooze", "Work", usage="[WHEN]", reach=Who.MEMBER)
    async def snooze(context: Context, when: str) -> Result:
        """Bring the last reminder back later; in 10 minutes, unless you say."""
        sent_here = select(runs.c.job).join(events, events.c.id == runs.c.message).join(rows, rows.c.id == runs.c.job)
        sent_here = sent_here.where(~IMMEDIATE)  # an objective would be done, and paid for, again
        sent_here = sent_here.where(events.c.thread == context.thread.id).order_by(events.c.id.desc()).limit(1)
        if not (number := await assistant.database.value(sent_here)):
            raise Fault("No reminder has come here yet; /schedules lists those that will.")
        return await run("control_job", {"id": number, "action": "snooze", "when": when or "in 10m"}, context)

    async def steer(context: Context, argument: str, which: str) -> Result:
        if argument.lower() in ("", "list"):
            return await run("list_jobs", {"which": which}, context)
        match = re.fullmatch(rf"([a-zA-Z]*)\s*{_NUMBER}(?:\s+(.*))?", argument, re.DOTALL)
        verb, rest = (match[1].lower(), match[3]) if match else ("?", None)
        arguments: dict[str, Any] = {"id": int(match[2])} if match else {}
        match verb, bool(rest):
            case "" | "show", False:
                return await run("show_job", arguments, context)
            case ("pause" | "resume" | "run" | "cancel", False) | ("snooze", _):
                return await run("control_job", {**arguments, "action": verb, "when": rest or "in 10m"}, context)
            case "time" | "text", True:
                return await run("edit_job", {**arguments, "when" if verb == "time" else "text": rest}, context)
            case "tell", True:
                return await run("instruct_objective", {**arguments, "text": rest}, context)
        raise Fault(f"It takes nothing, or one of: {STEERING}.")

    @command("schedules", "Work", usage="[pause|resume|run|snooze|time|text N …]", reach=Who.MEMBER, everyday=True)
    async def schedules(context: Context, argument: str) -> Result:
        """List or change reminders, scheduled tasks and watchers."""
        return await steer(context, argument, "schedules")

    @command("jobs", "Work", usage="[N | tell N TEXT]", reach=Who.CALLER, urgent=True)
    async def jobs(context: Context, argument: str) -> Result:
        """List objectives and other background work, or add an instruction."""
        return await steer(context, argument, "objectives")

    @command("cancel", "Work", usage="N", reach=Who.MEMBER, urgent=True)
    async def cancel(context: Context, argument: str) -> Result:
        """Cancel a reminder, a watcher or an objective."""
        if not (match := re.fullmatch(_NUMBER, argument)):
            raise Fault("Give the job's number, which /schedules and /jobs show. /stop ends what I am doing here.")
        return await run("control_job", {"id": int(match[1]), "action": "cancel"}, context)

    return [remind, snooze, schedules, jobs, cancel]


def split_reminder(text: str, now: float, zone: ZoneInfo) -> tuple[str, str]:
    """The time and the message. The time comes first or else last; a day at the start may have its hour at the end."""

    def readable(when: str) -> bool:
        try:
            parse_when(when, now, zone)
        except Fault as fault:  # one that needs correcting is still the time, and `schedule` will say what is wrong
            return not isinstance(fault, Unreadable)
        return True

    rest = re.sub(r"^(?:me|us)\s+", "", text.strip(), flags=re.IGNORECASE)
    firsts = [word for word in re.finditer(r"\S+", rest) if word[0].lower() not in FILLER][:TIME_WORDS]
    head = next((start for word in reversed(firsts) if readable((start := rest[: word.end()]).rstrip(":"))), "")
    rest, head, tail = rest[len(head) :], head.rstrip(":,"), ""
    if lacking := _lacking(head):
        lasts = [*re.finditer(rf"(?<=\s){_OWN_TIME}(?=(?:{lacking})[,.]?(?!\S))", rest, re.IGNORECASE)][-TIME_WORDS:]
        tail = next((end for word in lasts if readable(f"{head} {(end := rest[word.start() :])}")), "")
    if head and (re.match(_OFFSET, head + rest) or re.match(_MORE_TIME, rest.removesuffix(tail), re.IGNORECASE)):
        raise Unreadable(text)
    message = re.sub(r"^(?:[-–—:,]\s+)?(?:(?:to|that)\s+)?", "", rest.removesuffix(tail).strip(), flags=re.IGNORECASE)
    if not message or not (head or tail):
        raise Fault('Say when and what, as in "/remind in 20m check the oven" or "/remind to call Sam Friday at 3pm".')
    return f"{head} {tail}".strip(), message.rstrip(",")


def _lacking(head: str) -> str:
    """How the part of the time that may still follow the message begins."""
    if re.fullmatch(r"(?i)(?:at )?(?:[\d:.]+ ?(?:[ap]\.?m\.?)?|noon|midnight)", head):
        return _REPEAT
    if re.search(r"(?i)^in |\bat\b|noon|midnight|\d ?[ap]\.?m|:\d", head):
        return ""
    return _HOUR if head else _OPENING
