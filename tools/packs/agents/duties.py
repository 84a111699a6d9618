"""An agent's schedules and grants. Both are off until the owner enables it, having seen them."""

from contextlib import suppress
from dataclasses import replace

from agent.assistant import Assistant
from agent.jobs import Job, Jobs, Stored, Task
from agent.jobs.store import LIVE
from agent.pack import MOUNTED
from agent.tables.jobs import jobs
from memory.events import OWNER
from memory.faults import Fault
from tools.packs.agents.roster import Agent, Roster

PREFIX = "agent:"  # of its jobs' names, and of the state that holds the grants that the owner approved
FOLLOW_SECONDS = 300
Grants = set[tuple[str, str]]


class Duties:
    def __init__(self, assistant: Assistant, roster: Roster) -> None:
        self._assistant = assistant
        self._roster = roster
        self._jobs = Jobs(assistant)

    async def jobs_of(self, agent: Agent) -> list[Job]:
        pack = self._assistant.registry.packs.get(agent.name)
        audience = agent.audience if agent.header.memory == "own" else OWNER
        written = [
            Job(Task(each.task), each.when, str(n), audience=audience)
            for n, each in enumerate(agent.header.schedules, 1)
        ]
        return [
            replace(
                job,
                name=f"{PREFIX}{agent.name}:{job.name}",
                source=agent.name,
                grants=[*job.grants, *sorted(agent.grants)],
                options={"agent": agent.name, **job.options},
            )
            for job in (*(await pack.jobs() if pack and pack.jobs else ()), *written)
            if job.when.lower() != "off"
        ]

    async def check_times(self, agent: Agent) -> None:
        for job in await self.jobs_of(agent):
            try:
                await self._jobs.plan(job.when)
            except Fault as fault:
                raise Fault(f"The {agent.name} agent has a wrong time. {fault}") from None

    async def grants_of(self, agent: Agent) -> Grants:
        return agent.grants | {grant for job in await self.jobs_of(agent) for grant in job.grants}

    async def approved(self, name: str) -> Grants | None:
        """None while the agent is not enabled."""
        stored = await self._assistant.state.get(PREFIX + name)
        return None if stored is None else {(tool, scope) for tool, scope in stored}

    async def stored(self, name: str) -> list[Stored]:
        return await self._jobs.select(jobs.c.state.in_(LIVE) & jobs.c.name.startswith(f"{PREFIX}{name}:"))

    async def enable(self, agent: Agent) -> list[Stored]:
        await self._assistant.state.set(PREFIX + agent.name, sorted(await self.grants_of(agent)))
        return await self._declare(agent, enabled=True)

    async def disable(self, name: str) -> None:
        await self._assistant.state.set(PREFIX + name, None)
        for stored in await self.stored(name):
            await self._jobs.cancel(stored.id)

    async def follow(self) -> None:
        """Follows changed settings and files. A job that now wants more grants is paused until it is enabled again."""
        with self._assistant.bus.subscribe(MOUNTED) as news:
            while True:
                await self._refresh()
                await news.wait(FOLLOW_SECONDS)

    async def _refresh(self) -> None:
        everyone = self._roster.everyone()
        for name in await self._assistant.state.under(PREFIX):
            if isinstance(agent := everyone.get(name), Agent):
                with suppress(Fault):  # a wrong time: /agents names it, and the other agents go on
                    await self._declare(agent, enabled=None)
            elif not isinstance(agent, Fault):  # its file or its pack is gone
                await self.disable(name)

    async def _declare(self, agent: Agent, *, enabled: bool | None) -> list[Stored]:
        declared = [await self._jobs.put(job, enabled=enabled) for job in await self.jobs_of(agent)]
        for stored in await self.stored(agent.name):
            if stored.id not in {each.id for each in declared}:
                await self._jobs.cancel(stored.id)
        return declared
