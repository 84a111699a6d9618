"""Keeping, listing and dropping learnings on request. Extraction finds most of them unasked."""

from sqlalchemy import Connection

from agent.assistant import Assistant
from agent.bus import Update
from agent.policy import Who
from agent.tool import Tool
from memory.derived import CHANGED
from memory.events import Kind
from memory.graph.names import CLEAN
from memory.learnings import Learning, learn, read_learnings, unlearn
from memory.log import find
from tools import Context, Fault, Risk, tool

LEARNING_CHARS = 500
LISTED = 50


def learning(assistant: Assistant) -> list[Tool]:
    lasting = tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER)

    async def keep(context: Context, text: str, tool: str, topic: str, *, solution: bool) -> str:
        clean = assistant.log.clean
        new = Learning(" ".join(clean(text).split()), tool, " ".join(clean(topic).split()), solution)
        if not new.text or len(new.line) > LEARNING_CHARS:
            raise Fault(f"A learning needs some text, of at most {LEARNING_CHARS} characters.")
        if tool and not await assistant.registry.find(tool):
            raise Fault(f"There is no tool named {tool[:64]!r}.")
        untrusted = context.tainted and not context.approved  # the owner has read what they approved
        event = context.thread.event(Kind.NOTE, new.line, untrusted=untrusted, key=context.key, data={"extract": False})

        def store(connection: Connection) -> None:
            learn(connection, find(connection, event.key) or assistant.log.add(connection, event), new.line, new)

        await assistant.database.write(store)
        assistant.bus.publish(Update(CHANGED, "automatic" if solution else "wake"))
        return "Kept."

    @lasting
    async def keep_lesson(context: Context, lesson: str, topic: str = "", tool: str = "") -> str:
        """Keep the owner's correction of how you work, tied to a topic or a tool."""
        return await keep(context, lesson, tool, topic, solution=False)

    @lasting
    async def keep_solution(context: Context, problem: str, solution: str, tool: str = "") -> str:
        """Keep how a problem was solved. It comes back when the problem does."""
        return await keep(context, solution, tool, problem, solution=True)

    @tool(risk=Risk.READ, trusted=True)
    async def list_learnings() -> str:
        """List the lessons and solutions, newest first."""
        found = await assistant.database.read(lambda connection: read_learnings(connection, CLEAN))
        lines = [f"- {each.id}: {each.line}{f' ({each.tool})' if each.tool else ''}" for each in found[:LISTED]]
        return "\n".join(lines) or "Nothing has been learnt yet."

    @lasting
    async def drop_learning(number: int) -> str:
        """Drop a lesson or a solution, by its number."""
        if not 0 < number < 2**63 or not await assistant.database.write(lambda c: unlearn(c, number, CLEAN)):
            raise Fault(f"There is no learning {number}.")
        assistant.bus.publish(Update(CHANGED))
        return f"Dropped learning {number}."

    return [keep_lesson, keep_solution, list_learnings, drop_learning]
