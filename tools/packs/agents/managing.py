from dataclasses import replace
from typing import Annotated, Literal

import yaml
from pydantic import Field

from agent.assistant import Assistant
from agent.jobs import Job, Jobs, Task
from agent.policy import Autonomy, Stakes, Who
from agent.questions import fenced
from agent.tables.jobs import jobs
from agent.threads import BACKGROUND
from agent.tool import Arguments, Tool
from tools import Context, Fault, Result, Risk, tool
from tools.packs.agents.duties import Duties
from tools.packs.agents.roster import MAIN, Roster, parse
from tools.parsing import slug

TASK_BUDGET = 1.0  # dollars
TASKS_PER_TURN = 5


def tools(assistant: Assistant, roster: Roster, duties: Duties) -> list[Tool]:
    store = Jobs(assistant)

    async def weigh_task(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        """The task would stay in a memory whose jobs may fetch what they like."""
        return replace(stakes, outward=roster.named(arguments["agent"]).header.memory == "own")

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, assess=weigh_task)
    async def hand_over(
        context: Context, agent: str, task: Annotated[str, Field(min_length=1, max_length=20_000)]
    ) -> Result:
        """Give a task to a specialist, with all that it needs to know. Its result comes to this conversation."""
        chosen, thread = roster.named(agent), context.thread
        if thread.channel == BACKGROUND:
            raise Fault("A job cannot hand work on; do it now, or suggest it in your result.")
        of_turn = f"handed:{context.turn}:"
        made = await store.named(of_turn + context.key)
        if context.turn and not made and await store.count(jobs.c.name.startswith(of_turn)) >= TASKS_PER_TURN:
            raise Fault(f"One turn may hand over at most {TASKS_PER_TURN} tasks; ask before you hand over more.")
        job = Job(
            Task(task),
            name=of_turn + context.key,
            source="objective",
            destination=thread,
            who=thread.who,
            audience=chosen.audience if chosen.header.memory == "own" else thread.audience,
            untrusted=context.tainted,
            budget=TASK_BUDGET,
            options={"agent": chosen.name},
        )
        made = made or await store.put(job)
        told = f"The {chosen.name} agent has it, as objective {made.id}. Its result will be posted here."
        return Result(told, receipt=told)

    async def show_duties(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        agent = roster.named(arguments["agent"])
        await duties.check_times(agent)
        lines = [f"{job.when}: {job.title or job.words}" for job in await duties.jobs_of(agent)]
        lines += [
            f"may use {name} on {scope or 'anything'}, unasked" for name, scope in sorted(await duties.grants_of(agent))
        ]
        if not lines:
            pack = assistant.registry.packs.get(agent.name)
            raise Fault(
                f"The {agent.name} agent has no schedule or grant to enable. {pack.missing if pack else ''}".strip()
            )
        return replace(
            stakes, question=f"it turns on these:\n{fenced(chr(10).join(lines))}\nThey last until you disable it"
        )

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER, assess=show_duties)
    async def enable_agent(agent: str) -> Result:
        """Turn on an agent's schedules and grants. The owner sees them first."""
        chosen = roster.named(agent)
        told = (
            f"The {chosen.name} agent is on, with {len(await duties.enable(chosen))} schedules; /schedules lists them."
        )
        return Result(told, receipt=told)

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER)
    async def disable_agent(agent: str) -> Result:
        """Turn off an agent's schedules, and take back its grants."""
        if await duties.approved(name := slug(agent)) is None:  # one that is enabled may since have lost its file
            roster.named(agent)
        await duties.disable(name)
        return Result(told := f"The {name} agent's schedules and grants are off.", receipt=told)

    async def weigh_new(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        if (name := slug(arguments["name"])) in ("", MAIN) or len(name) > 40:
            raise Fault("An agent needs a short name of its own.")
        if unknown := await roster.unknown(arguments["packs"]):
            packs = ", ".join(assistant.registry.packs)
            raise Fault(f"There is no pack or tool {unknown[0]!r}; the packs are {packs}.")
        if arguments["autonomy"] is Autonomy.AUTONOMOUS:
            return replace(stakes, question="the new agent would act without asking")
        return replace(stakes, question="it replaces an agent") if name in roster.everyone() else stakes

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER, assess=weigh_new)
    async def create_agent(
        name: str,
        description: str,
        instructions: str,
        packs: tuple[str, ...] = (),
        skills: tuple[str, ...] = (),
        autonomy: Autonomy = Autonomy.SUPERVISED,
        memory: Literal["shared", "own"] = "shared",
        schedules: tuple[dict[Literal["when", "task"], str], ...] = (),
    ) -> Result:
        """Write a new agent's file. With no `packs` it may load any."""
        header = {"description": description, "packs": list(packs), "skills": list(skills), "autonomy": str(autonomy)}
        header |= {"memory": memory, "schedules": list(schedules)}  # type: ignore[arg-type]
        front = yaml.safe_dump(
            {key: value for key, value in header.items() if value}, sort_keys=False, allow_unicode=True
        )
        file, text = f"agents/{slug(name)}.md", f"---\n{front}---\n{instructions.strip()}\n"
        agent = parse(slug(name), text, file)
        await duties.check_times(agent)
        await assistant.home.write(file, text)
        later = f", and `/agents enable {agent.name}` starts its schedules" if schedules else ""
        return Result(told := f"Wrote {file} in the home. `/agent {agent.name}` talks to it{later}.", receipt=told)

    return [hand_over, enable_agent, disable_agent, create_agent]
