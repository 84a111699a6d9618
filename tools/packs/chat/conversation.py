import json

from agent.assistant import Assistant
from agent.briefing import preview
from agent.command import Command, Handover, command
from agent.policy import Who
from agent.questions import fenced
from tools import Context, Fault, Result

VERBOSITY = ("off", "light", "deep")


def commands(assistant: Assistant) -> list[Command]:
    @command("new", "Chat", usage="[MESSAGE]", aliases=("clear", "new_chat"), reach=Who.MEMBER, everyday=True)
    async def new(context: Context, message: str) -> str | Handover:
        """Start afresh; what was said stays in memory."""
        await assistant.threads.change(context.thread.id, window_start=context.seen[0].id)
        return Handover(message) if message else "A fresh start. I can still recall what we said."

    @command("stop", "Chat", reach=Who.MEMBER, urgent=True, everyday=True)
    async def stop(context: Context, argument: str) -> str:
        """Stop what I am doing in this conversation."""
        turn = await assistant.stop_turn(context.thread.id, before=context.seen[0].id)
        calls = await assistant.approvals.stop(context.thread.id)  # second, since its outcome wakes the thread
        return "Ready for something else." if turn or calls else "Nothing is running here."

    @command("context", "Chat", usage="[MESSAGE]")
    async def context(context: Context, message: str) -> Result:
        """Show what the model would be sent."""
        briefing = await preview(assistant, context.thread, message)
        request = briefing.request
        parts = [f"[tools] {', '.join(tool['function']['name'] for tool in request.tools)}"]
        for each in request.messages:
            calls = [json.dumps(call["function"], ensure_ascii=False) for call in each.get("tool_calls", ())]
            parts.append("\n".join([f"[{each['role']}]", *filter(None, [each["content"]]), *calls]))
        shown = fenced("\n\n".join(parts))
        return Result(f"{shown}\n{request.chars:,} characters.", untrusted=briefing.sight.tainted)

    @command("model", "Chat", usage="[NAME|default]")
    async def model(context: Context, name: str) -> str:
        """Show the models, or choose this conversation's."""
        chosen = context.profile.model
        if name:
            chosen = "" if name.lower() == "default" else name
            assistant.models.chain(override=chosen)
            await assistant.threads.set_options(context.thread, model=chosen or None)
        chains = {"This conversation": assistant.models.chain(context.profile.role, chosen)}
        chains |= {} if name else {role: assistant.models.chain(role) for role in assistant.settings.models.roles}
        return "\n".join(f"- {label}: {', '.join(map(str, chain))}" for label, chain in chains.items())

    @command("verbose", "Chat", usage="off|light|deep", urgent=True)
    async def verbose(context: Context, level: str) -> str:
        """Show no tool activity, the tools' names, or their arguments and results too."""
        if (level := level.lower()) not in ("", *VERBOSITY):
            raise Fault("The level is off, light or deep.")
        if level:
            await assistant.threads.set_options(context.thread, verbose=level)
        return f"Tool activity: {level or context.thread.options.get('verbose', assistant.settings.agent.verbose)}."

    return [new, stop, context, model, verbose]
