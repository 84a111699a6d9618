"""The tools that list and change jobs."""

from dataclasses import replace
from typing import Literal

from sqlalchemy import ColumnElement

from agent.assistant import Assistant
from agent.jobs import JobState, NoSuchJob, Say, Stored
from agent.jobs.job import OPEN
from agent.jobs.store import IMMEDIATE, LIVE
from agent.policy import Stakes, Who
from agent.tables.jobs import jobs as rows
from agent.tool import Arguments, Tool
from memory.events import visible_to
from tools import Context, Fault, Result, Risk, tool
from tools.packs.jobs.maker import Maker, check_pace, refuse_in_a_job, words
from tools.packs.jobs.making import Priority
from tools.packs.jobs.wording import label, line, noun

SHOWN, SHOWN_ENDED = 40, 5


def tools(assistant: Assistant, maker: Maker) -> list[Tool]:
    jobs = maker.jobs

    async def visible(number: int, context: Context) -> Stored:
        stored = await jobs.get(number)
        if not context.thread.private and stored.job.audience != context.thread.audience:
            raise NoSuchJob(f"There is no job {number}; /schedules and /jobs list them.")
        return stored

    async def assess(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        refuse_in_a_job(context)
        stored = await visible(arguments["id"], context)
        job, recurring = stored.job, stored.trigger.recurring
        if when := arguments.get("when"):
            recurring |= "action" not in arguments and (await jobs.plan(when))[0].recurring
        # Otherwise a page that the model has read could quietly cancel or reword what the owner relies on.
        lasting = context.tainted and context.thread.private
        if not isinstance(job.action, Say):
            stakes, lasting = replace(stakes, reach=job.who), lasting or recurring
        enabling = arguments.get("action") == "resume" and not stored.approved
        if job.grants and (
            enabling or (context.turn and (arguments.get("text") or when) and "action" not in arguments)
        ):
            granted = ", ".join(f"{name} ({scope or 'any use'})" for name, scope in job.grants)
            stakes = replace(stakes, question=f"job {stored.id} would use {granted} without asking again")
        return replace(stakes, lasting=lasting)

    @tool(risk=Risk.READ, trusted=True, reach=Who.MEMBER)
    async def list_jobs(context: Context, which: Literal["all", "schedules", "objectives"] = "all") -> Result:
        """List the jobs with their ids, and the few that ended last."""
        where: ColumnElement[bool] = visible_to(context.thread.audience, rows.c.audience)
        if which != "all":
            where &= IMMEDIATE if which == "objectives" else ~IMMEDIATE
        live, ended = where & rows.c.state.in_(LIVE), where & rows.c.state.not_in(LIVE)
        ahead, past = await jobs.select(live, SHOWN), await jobs.select(ended, SHOWN_ENDED)
        zone = assistant.settings.owner.timezone
        lines = [line(each, zone) for each in ahead] or [f"No {'jobs' if which == 'all' else which} are active."]
        if (more := await jobs.count(live) - len(ahead)) > 0:
            lines.append(f"- and {more:,} more")
        lines += ["", "Ended:", *(line(each, zone) for each in past)] if past else []
        return Result("\n".join(lines), untrusted=any(each.job.untrusted for each in (*ahead, *past)))

    @tool(risk=Risk.READ, trusted=True, reach=Who.MEMBER)
    async def show_job(context: Context, id: int) -> Result:
        """Show a job in full, with the result or the error of its last run."""
        stored = await visible(id, context)
        parts = [line(stored, assistant.settings.owner.timezone).removeprefix("- ")]
        if stored.job.words != stored.job.label:
            parts.append(stored.job.words)
        if stored.job.grants:
            parts.append("Grants: " + ", ".join(f"{name}:{scope}" for name, scope in stored.job.grants))
        if (run := stored.last) and run.outcome and not isinstance(stored.job.action, Say):
            parts.append(f"Last outcome: {run.outcome}")
        if run and run.delivery_error:
            parts.append(f"Delivery: {run.delivery_error}")
        return Result("\n\n".join(parts), untrusted=stored.job.untrusted or bool(run and run.untrusted))

    @tool(risk=Risk.WRITE_LOW, trusted=True, reach=Who.MEMBER, assess=assess)
    async def control_job(
        context: Context, id: int, action: Literal["pause", "resume", "run", "snooze", "cancel"], when: str = "in 10m"
    ) -> Result:
        """Pause, resume, run now, snooze until `when`, or cancel a job."""
        stored = await jobs.get(id)
        running = stored.last and stored.last.state in OPEN
        if action == "cancel" and stored.state is JobState.DONE and not running:
            raise Fault(f"{noun(stored)} {id} has already ended.")
        if action == "run":
            text = f"{noun(stored)} {id} ({label(await jobs.run_now(id))}) runs now."
            return Result(text, untrusted=stored.job.untrusted, receipt=text)
        if action == "snooze":
            return maker.confirm(await jobs.snooze(id, when))
        return maker.confirm(await {"pause": jobs.pause, "resume": jobs.resume, "cancel": jobs.cancel}[action](id))

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.MEMBER, assess=assess)
    async def edit_job(
        context: Context, id: int, when: str = "", text: str = "", priority: Priority | None = None
    ) -> Result:
        """Change a job's time, its message or task, or its priority."""
        job = (await jobs.get(id)).job
        if when:
            check_pace((await jobs.plan(when))[0], job, context)
        text = text and words(text, context, sent_as_is=isinstance(job.action, Say))
        return maker.confirm(await jobs.edit(id, when=when, text=text, priority=priority, untrusted=context.tainted))

    @tool(risk=Risk.WRITE_LOW, trusted=True, assess=assess)
    async def instruct_objective(context: Context, id: int, text: str) -> str:
        """Add an instruction to an objective that has not ended."""
        await jobs.instruct(id, words(text, context), untrusted=context.tainted)
        return f"Objective {id} will read that before its next step."

    return [list_jobs, show_job, control_job, edit_job, instruct_objective]
