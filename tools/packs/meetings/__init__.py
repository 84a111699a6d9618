"""A bot that sits in on video calls, through Recall.ai."""

import time
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from agent.assistant import Assistant
from agent.bus import Update
from agent.pack import Pack
from agent.policy import Who
from agent.webhooks import check_signature
from tools import Context, Fault, Result, Risk, tool
from tools.packs.meetings.bots import Bots, Settings
from tools.packs.meetings.follower import PREFIX, TOPIC, Follower

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    if not settings.api_key:
        return Pack("meetings", missing="Set RECALL_API_KEY to have a bot take notes in video calls.")
    bots, state = Bots(settings), assistant.state

    @tool(risk=Risk.WRITE_HIGH, trusted=True, outward=True, reach=Who.OWNER, cost=settings.cost)
    async def join_meeting(
        context: Context, url: Annotated[str, Field(pattern=r"^https://\S+$", min_length=12, max_length=2000)]
    ) -> Result:
        """Send a bot to a Zoom, Meet or Teams call now. When it ends, a summary with action items is posted here."""
        bot = await bots.join(url, settings.bot_name or assistant.settings.agent.name)
        await state.set(PREFIX + bot, {"thread": context.thread.id, "since": time.time(), "failures": 0})
        assistant.bus.publish(Update(TOPIC))
        said = f"The bot is joining (meeting {bot}); someone may have to let it in. A summary follows the call."
        return Result(said, receipt=said)

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, reach=Who.OWNER)
    async def leave_meeting(meeting: str = "") -> str:
        """Take the bot out of a call. `meeting` is needed only if it is in several."""
        current = list(await state.under(PREFIX))
        if len(chosen := [bot for bot in current if bot.startswith(meeting)]) != 1:
            raise Fault(f"Name one of these meetings: {', '.join(current)}." if current else "The bot is in no call.")
        await bots.leave(chosen[0])
        assistant.bus.publish(Update(TOPIC))
        return "The bot is leaving. A summary of what it heard follows."

    @tool(risk=Risk.READ, trusted=True, reach=Who.OWNER)
    async def meeting_status() -> str:
        """The calls that the bot is in. For past ones, use search_history with conversation=meeting."""
        lines = [f"{bot}: {(await bots.look(bot)).status}" for bot in await state.under(PREFIX)]
        return "\n".join(lines) or "The bot is in no call."

    async def webhook(headers: Mapping[str, str], body: bytes) -> None:
        """A call only brings the next look forward, so a lost or a repeated one does no harm."""
        check_signature(headers, body, settings.webhook_secret)
        assistant.bus.publish(Update(TOPIC))

    return Pack(
        "meetings",
        "join video calls",
        tools=[join_meeting, leave_meeting, meeting_status],
        webhooks={"recall": webhook} if settings.webhook_secret else {},
        services={"meetings": Follower(assistant, bots, settings.poll_seconds).run},
        check=bots.check,
        close=bots.close,
    )
