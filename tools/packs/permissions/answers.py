import re

from agent.assistant import Assistant
from agent.command import Command, command
from agent.questions import question
from tools import Context, Fault


def commands(assistant: Assistant) -> list[Command]:
    approvals = assistant.approvals

    async def meant(context: Context, words: list[str]) -> list[int]:
        """With no number, only an answer that cannot be mistaken counts: one question, asked here or by a job."""
        if unknown := [word for word in words if not re.fullmatch(r"\d{1,17}|all|always", word)]:
            raise Fault(f"I do not understand {unknown[0][:40]!r}; give the approval's number, which /pending shows.")
        if numbers := [int(word) for word in words if word.isdecimal()]:
            return numbers
        waiting = await approvals.waiting(context.thread.id) or ([] if "all" in words else await approvals.waiting())
        if len(waiting) != 1 and not (waiting and "all" in words):
            raise Fault(
                "Several approvals wait; give a number from /pending." if waiting else "No approval is waiting."
            )
        return [approval.id for approval in waiting]

    async def answer(context: Context, argument: str, *, approve: bool) -> str:
        words = argument.lower().replace(",", " ").replace("#", " ").split()
        always, lines = approve and "always" in words, []
        for number in await meant(context, words):
            try:
                decided = await approvals.decide(number, approve=approve, always=always)
            except Fault as fault:
                lines.append(str(fault))
                continue
            lasting = ", and from now on for this destination" if decided.scope else ", for this once only"
            lines.append(f"{'Approved' if approve else 'Denied'} {number} ({decided.tool}){lasting if always else ''}.")
        return "\n".join(lines)

    @command("approve", "Permission", usage="[NUMBER|all] [always]", urgent=True, everyday=True)
    async def approve(context: Context, argument: str) -> str:
        """Let a waiting action run."""
        return await answer(context, argument, approve=True)

    @command("deny", "Permission", usage="[NUMBER|all]", urgent=True, everyday=True)
    async def deny(context: Context, argument: str) -> str:
        """Refuse a waiting action."""
        return await answer(context, argument, approve=False)

    @command("pending", "Permission", urgent=True, everyday=True)
    async def pending(context: Context, argument: str) -> str:
        """Show the actions that wait for you."""
        return question(await approvals.waiting(), assistant.settings.owner.timezone) or "No approval is waiting."

    return [pending, approve, deny]
