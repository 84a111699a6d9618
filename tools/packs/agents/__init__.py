"""Specialist agents, and the assistant's personality."""

from collections.abc import Mapping

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Autonomy, Who
from agent.profile import Profile
from agent.threads import BACKGROUND, Thread
from memory.faults import Fault
from memory.section import Section
from tools.packs.agents import commands, managing
from tools.packs.agents.duties import Duties
from tools.packs.agents.personality import Personality
from tools.packs.agents.roster import Agent, Roster
from tools.parsing import slug

ALWAYS = ("notify", "permissions", "use_skill")  # what a narrowed agent keeps
MEMORY_TOOLS = ("remember", "recall")
WEB = ("fetch_url", "web_search")  # for one with its own memory and no packs: others would show it the owner's
INDEXED, DESCRIBED_CHARS = 12, 60


class Settings(Section):
    personality: str
    autonomy: Mapping[str, Autonomy]


def build(assistant: Assistant, settings: Settings) -> Pack:
    roster = Roster(assistant)
    duties = Duties(assistant, roster)
    personality = Personality(assistant.home, settings.personality)

    def autonomy_of(agent: Agent) -> Autonomy:
        usual = assistant.settings.permissions.autonomy
        chosen = {slug(name): level for name, level in settings.autonomy.items()}.get(agent.name)
        return chosen or (usual if usual is Autonomy.READ_ONLY else agent.header.autonomy or usual)

    async def become(agent: Agent, profile: Profile, thread: Thread) -> None:
        header = agent.header
        profile.instructions.append(f"Here you act as the {agent.name} agent.\n\n{agent.instructions}")
        if header.skills:
            profile.index.append(f"Your own skills, for use_skill: {', '.join(header.skills)}")
        profile.packs.update(header.packs)
        profile.role = thread.options.get("role", header.role)
        profile.autonomy = Autonomy(thread.options.get("autonomy", autonomy_of(agent)))
        if header.grants:
            profile.grants |= (await duties.approved(agent.name) or set()) & agent.grants
        profile.remembers = header.memory == "shared" or not thread.private
        if profile.only is None and (packs := header.packs or (WEB if header.memory == "own" else ())):
            profile.only = {*packs, *ALWAYS, *(MEMORY_TOOLS if profile.remembers else ())}

    async def shape(profile: Profile, thread: Thread, words: str) -> None:
        if thread.who is Who.STRANGER:
            return
        everyone = roster.everyone() if thread.who.reaches(Who.CALLER) else {}
        if isinstance(agent := everyone.get(thread.options.get("agent", "")), Agent):
            await become(agent, profile, thread)
        elif "agent" in thread.options:  # a missing file must not leave the thread with more than the agent had
            profile.instructions.append("This conversation's agent is missing; tell the owner to see /agents.")
            profile.only, profile.autonomy = set(), Autonomy.READ_ONLY
        elif thread.channel != BACKGROUND and (
            ready := [each for each in everyone.values() if isinstance(each, Agent)]
        ):
            listed = "; ".join(f"{each.name} ({each.header.description[:DESCRIBED_CHARS]})" for each in ready[:INDEXED])
            profile.index.append(f"Specialists, for call_tool hand_over(agent, task): {listed}")
        if thread.channel != BACKGROUND:
            profile.instructions.append(personality.text_or_nothing())

    async def check() -> str:
        personality.text()
        everyone = roster.everyone()
        for each in everyone.values():
            if isinstance(each, Fault):
                raise Fault(str(each))
            await duties.check_times(each)
        return f"{len(everyone)} agents, and the {personality.name} personality"

    return Pack(
        "agents",
        "enable, create",
        tools=managing.tools(assistant, roster, duties),
        commands=commands.commands(assistant, roster, duties, autonomy_of),
        shape=shape,
        services={"agents": duties.follow},
        check=check,
    )
