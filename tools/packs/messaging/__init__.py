"""Messages that the assistant starts, on any channel."""

from dataclasses import replace
from typing import Any

from agent.assistant import Assistant
from agent.pack import Pack
from agent.policy import Stakes
from agent.taint import defuse, given_urls
from agent.threads import Thread
from agent.tool import Arguments
from tools import Context, Fault, Risk, tool


def build(assistant: Assistant) -> Pack:
    async def destination(name: str, to: str) -> Thread:
        channels, name, to = assistant.registry.channels, name.strip().lower(), to.strip()
        to = "owner" if to.lower() == "owner" else to
        if not name and to == "owner":
            return await assistant.outbox.owner_thread()
        if not (channel := channels.get(name)):
            cause = f"The channel {name[:20]!r} is not set up" if name else "Name the channel"
            raise Fault(f"{cause}; those that are set up: {', '.join(channels) or 'none'}.")
        if not (thread := await channel.conversation(to)):
            raise Fault(f"The owner has no address on {name}; leave the channel out to reach them where they have one.")
        return thread

    async def assess(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        thread = await destination(arguments["channel"], arguments["to"])
        stakes = replace(stakes, scope=f"{thread.channel}:{thread.address}")
        return replace(stakes, risk=Risk.WRITE_LOW, outward=False) if thread.private else stakes

    @tool(risk=Risk.WRITE_HIGH, trusted=True, outward=True, idempotent=True, core=True, assess=assess)
    async def send_message(context: Context, text: str, to: str = "owner", channel: str = "", subject: str = "") -> str:
        """Send by telegram, email or sms to an address or "owner". Not for your reply here."""
        if not text.strip():
            raise Fault("A message needs some text.")
        thread = await destination(channel, to)
        if context.tainted and thread.private:  # nobody approved this text, so it may hold no link of its own making
            given = given_urls(context.seen)
            text, subject = defuse(text, given), defuse(subject, given)
        headed: dict[str, Any] = {"subject": " ".join(subject.split())} if subject.strip() else {}
        await assistant.outbox.post(thread, text, key=context.key, untrusted=context.tainted, **headed)
        recipient = "the owner" if thread.private else thread.address
        return f"Queued for {recipient} on {thread.channel}. The owner is told if it cannot be delivered."

    return Pack("messaging", tools=[send_message])
