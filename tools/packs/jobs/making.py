"""The tools that make reminders, scheduled tasks and objectives."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from agent.jobs import Job, Say, Task
from agent.jobs.job import OBJECTIVE
from agent.policy import Stakes, Who
from agent.tool import Arguments, Tool
from tools import Context, Fault, Result, Risk, tool
from tools.packs.jobs.maker import Maker, refuse_in_a_job, words

Budget = Annotated[float, Field(gt=0, allow_inf_nan=False)] | None
Priority = Annotated[int, Field(ge=1, le=10)]
GRANTS_QUESTION = "the job would use these grants without asking again"


def tools(maker: Maker) -> list[Tool]:
    async def assess(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        refuse_in_a_job(context)
        if await maker.grants(arguments.get("grants", ())):
            stakes = replace(stakes, question=GRANTS_QUESTION, lasting=True)
        if arguments.get("task"):
            recurring = (await maker.jobs.plan(arguments["when"]))[0].recurring
            stakes = replace(stakes, reach=Who.CALLER, lasting=stakes.lasting or recurring)
        return stakes

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, core=True, reach=Who.MEMBER, assess=assess)
    async def schedule(context: Context, when: str, message: str = "", task: str = "", channel: str = "") -> Result:
        """Later, send `message` as it is, or do `task`. when: "in 5m", "Fri 3pm", "daily 9am until 3 May", cron."""
        if bool(message.strip()) == bool(task.strip()):
            raise Fault("Give either a message or a task.")
        action = Task(words(task, context)) if task.strip() else Say(words(message, context, sent_as_is=True))
        try:
            return maker.confirm(await maker.make(Job(action, when, channel=channel), context))
        except Fault as fault:  # the reply says so, whatever the model claims
            receipt = f"Nothing was scheduled for {when[:80]!r}." if context.turn else ""
            return Result(str(fault), failed=True, receipt=receipt)

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, assess=assess)
    async def schedule_task(
        context: Context,
        when: str,
        task: str,
        silent: bool = False,
        grants: tuple[str, ...] = (),
        budget_usd: Budget = None,
        channel: str = "",
    ) -> Result:
        """As schedule, with more control. A silent task speaks only if it finds something worth telling."""
        action = Task(words(task, context), silent)
        job = Job(action, when, channel=channel, grants=await maker.grants(grants), budget=budget_usd)
        return maker.confirm(await maker.make(job, context))

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, assess=assess)
    async def start_objective(
        context: Context,
        goal: str,
        priority: Priority = 5,
        budget_usd: Budget = None,
        grants: tuple[str, ...] = (),
        channel: str = "",
    ) -> str:
        """Work on a long goal beside the chat. Its result comes here, or to `channel`. Priority 1 is first."""
        job = Job(Task(words(goal, context)), source=OBJECTIVE, channel=channel, priority=priority, budget=budget_usd)
        made = await maker.make(replace(job, grants=await maker.grants(grants)), context)
        return f"Objective {made.id} is queued, with a budget of ${made.job.budget:.2f}. Its result will be posted."

    return [schedule, schedule_task, start_objective]
