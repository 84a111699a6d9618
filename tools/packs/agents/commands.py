from collections.abc import Callable

from agent.assistant import Assistant
from agent.command import Command, Handover, command
from agent.jobs import JobState
from agent.policy import Autonomy
from agent.prompts import prompt
from tools import Context, Fault, Result
from tools.packs.agents.duties import Duties
from tools.packs.agents.roster import MAIN, Agent, Roster


def commands(
    assistant: Assistant, roster: Roster, duties: Duties, autonomy_of: Callable[[Agent], Autonomy]
) -> list[Command]:
    async def health(agent: Agent) -> str:
        packs, wanted = assistant.registry.packs, len(await duties.jobs_of(agent))
        active = [each for each in await duties.stored(agent.name) if each.state is JobState.ACTIVE]
        parts = [str(autonomy_of(agent))]
        if (approved := await duties.approved(agent.name)) is None:
            parts.append("schedules off" if wanted else "no schedules")
        else:
            parts.append(f"{len(active)} of {wanted} schedules on")
            if not await duties.grants_of(agent) <= approved:
                parts.append("wants new grants, so enable it again")
            elif len(active) < wanted:
                parts.append("enable it again to start the rest")
        try:
            await duties.check_times(agent)
        except Fault as fault:
            parts.append(str(fault).rstrip("."))
        parts += [f"there is no pack or tool {name}" for name in await roster.unknown(agent.header.packs)]
        parts += [f"`{field}:` is ignored" for field in agent.header.model_extra or () if field != "name"]
        parts += [f"{each.job.label} is failing" for each in active if each.failures]
        if pack := packs.get(agent.name):
            parts += filter(None, [pack.status and await pack.status(), pack.missing.rstrip(".")])
        others = (packs[name] for name in agent.header.packs if name in packs and name != agent.name)
        parts += [other.missing.rstrip(".") for other in others if other.missing]
        return "; ".join(parts)

    @command("agents", "Work", usage="[enable|disable NAME]", everyday=True)
    async def agents(context: Context, argument: str) -> str | Result:
        """List the specialists and their health, or switch one's schedules."""
        match argument.lower().split(maxsplit=1):
            case [("enable" | "disable") as verb, name]:
                return await assistant.executor.run(f"{verb}_agent", {"agent": name}, context)
            case [_, *_]:
                raise Fault("Write `/agents`, `/agents enable NAME` or `/agents disable NAME`.")
        lines = [
            f"- **{name}**: {f'{each.header.description} ({await health(each)})' if isinstance(each, Agent) else each}"
            for name, each in roster.everyone().items()
        ]
        return "\n".join([*lines, "", "`/agent NAME` talks to one; `/agents enable NAME` starts its schedules."])

    @command("agent", "Work", usage=f"[NAME|{MAIN}]")
    async def agent(context: Context, name: str) -> str:
        """Choose who answers in this conversation."""
        chosen = context.thread.options.get("agent")
        if name:
            chosen = None if name.lower() in (MAIN, "off", "default") else roster.named(name).name
            await assistant.threads.set_options(context.thread, agent=chosen)
        return (
            f"The {chosen} agent answers here; `/agent {MAIN}` goes back."
            if chosen
            else "The main assistant answers here."
        )

    @command("newagent", "Work", usage="[WHAT FOR]")
    async def newagent(context: Context, purpose: str) -> Handover:
        """Make a new specialist, by interview."""
        return Handover(prompt("newagent") + (f"\n\nIt is for: {purpose}" if purpose else ""))

    return [agents, agent, newagent]
