"""Plan mode: nothing but reads runs until the owner has approved a numbered plan."""

from dataclasses import replace

from sqlalchemy import select

from agent.assistant import Assistant
from agent.command import Command, command
from agent.executor import PLAN_TOOL
from agent.policy import Stakes
from agent.profile import Profile
from agent.threads import BACKGROUND, Thread
from agent.tool import Tool
from memory.events import Kind
from memory.tables.log import events
from tools import Context, Risk, tool

INSTRUCTIONS = (
    f"Plan mode is on. Before any action but reading, call {PLAN_TOOL} with numbered steps, and wait for its approval."
)
EVERY_AGENT = "*"


class Plans:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant

    def tool(self) -> Tool:
        @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True)
        async def propose_plan(steps: list[str]) -> str:
            """Ask the owner to approve a plan."""
            return "Carry out this plan now:\n" + "\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1))

        async def always_ask(stakes: Stakes, *_: object) -> Stakes:
            return replace(stakes, question="it is a plan")

        return replace(propose_plan, assess=always_ask)

    def command(self) -> Command:
        @command("planmode", "Permission", usage="[AGENT] [on|off]")
        async def planmode(context: Context, argument: str) -> str:
            """Switch plan mode: I show a numbered plan, and act once you approve it."""
            words = argument.lower().split()
            agent = next((word for word in words if word not in ("on", "off", "main")), EVERY_AGENT)
            planned = set(context.thread.options.get("plan", ()))
            on = "on" in words or ("off" not in words and agent not in planned)
            planned = planned | {agent} if on else (set() if agent == EVERY_AGENT else planned - {agent})
            await self._assistant.threads.set_options(context.thread, plan=sorted(planned) or None)
            if on and agent not in (EVERY_AGENT, context.thread.options.get("agent")):
                return f"Plan mode will start when you talk to an agent named {agent}; `/planmode on` starts it now."
            whom = "" if agent == EVERY_AGENT else f" for {agent}"
            return f"Plan mode is {'on' if on else 'off'}{whom} in this conversation."

        return planmode

    async def shape(self, profile: Profile, thread: Thread, words: str) -> None:
        planned = thread.options.get("plan", ())
        if thread.channel != BACKGROUND and (EVERY_AGENT in planned or thread.options.get("agent") in planned):
            profile.instructions.append(INSTRUCTIONS)
            profile.packs.add("permissions")
            profile.planning = not await self._carrying_out_a_plan(thread)

    async def _carrying_out_a_plan(self, thread: Thread) -> bool:
        """An approved plan holds until the person's next message."""
        heard = select(events).where(events.c.thread == thread.id, events.c.kind.in_((Kind.MESSAGE, Kind.NOTICE)))
        for event in await self._assistant.log.select(heard.order_by(events.c.id.desc()).limit(100)):
            if event.kind == Kind.MESSAGE or event.data["tool"] == PLAN_TOOL:
                return bool(event.data.get("approved"))
        return False
