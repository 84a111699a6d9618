"""The destinations. Each is reached by a tool whose scope is its name, so that one grant covers one destination."""

import asyncio
import time
from dataclasses import replace
from typing import Any, Literal

from agent.api import Api, ApiFault
from agent.assistant import Assistant
from agent.home import write_atomically
from agent.policy import Stakes, Who
from agent.tool import Arguments, Tool
from memory.discovery import load
from tools import Context, Fault, Result, Risk, tool
from tools.packs.newsletter import formats
from tools.packs.newsletter.archive import Archive
from tools.packs.newsletter.issue import Fate, Issue
from tools.packs.newsletter.settings import Settings

# A delivery is safe to repeat after a crash, and a post is not.
TOOLS = {
    "markdown": "deliver_newsletter",
    "telegram": "deliver_newsletter",
    "discord": "post_newsletter",
    "x": "post_newsletter",
}
STALE_SECONDS = 6 * 3600
LONGEST_WAIT = 30
UNKNOWN, X_SPENT = "Outcome unknown", "Today's budget for X"
X_KEYS = "TWITTER_API_KEY, TWITTER_API_SECRET, TWITTER_ACCESS_TOKEN and TWITTER_ACCESS_SECRET"


class Outlets:
    def __init__(self, assistant: Assistant, settings: Settings, archive: Archive) -> None:
        self._assistant, self._settings, self._archive = assistant, settings, archive
        self._discord = Api("Discord", key="DISCORD_WEBHOOK_URL")
        self._x = Api("X", key=X_KEYS)
        self._webhook_gone = False

    def names(self) -> list[str]:
        settings, channels = self._settings, self._assistant.registry.channels
        ready = {
            "markdown": True,
            "telegram": "telegram" in channels and settings.telegram_chat.lower() not in ("none", "off"),
            "discord": bool(settings.discord_webhook_url),
            "x": settings.x.post and all(settings.x.keys),
        }
        return [name for name in ready if ready[name]]

    def grants(self) -> list[tuple[str, str]]:
        return [(TOOLS[name], name) for name in self.names()]

    async def publish(self, issue: Issue, destination: str, context: Context) -> list[str]:
        """Its Fate there, and the detail."""
        arguments = {"number": issue.number, "destination": destination}
        inner = replace(context, key=issue.key(destination))
        result = await self._assistant.executor.run(TOOLS[destination], arguments, inner, approved=context.approved)
        if not result.failed:
            return [Fate.QUEUED if destination == "telegram" else Fate.SENT, result.text]
        if result.text.startswith(UNKNOWN):
            return [Fate.UNKNOWN, "It may have been posted, so it is not sent again."]
        return [Fate.HELD if result.text.startswith(X_SPENT) else Fate.FAILED, result.text]

    def tools(self) -> list[Tool]:
        options: Any = {"reach": Who.OWNER, "scope": "destination", "assess": self._assess, "outward": False}

        @tool(risk=Risk.WRITE_HIGH, idempotent=True, **options)
        async def deliver_newsletter(number: int, destination: Literal["markdown", "telegram"]) -> str:
            """For run_newsletter alone."""
            issue = await self._stored(number)
            return await (self._file(issue) if destination == "markdown" else self._telegram(issue))

        @tool(risk=Risk.WRITE_HIGH, seconds=150, **options)
        async def post_newsletter(number: int, destination: Literal["discord", "x"]) -> str | Result:
            """For run_newsletter alone."""
            issue = await self._stored(number)
            try:
                await (self._post_to_discord(issue) if destination == "discord" else self._post_to_x(issue))
            except ApiFault as fault:
                if not fault.refused:
                    return Result(f"{UNKNOWN}: {fault}", failed=True)
                raise
            return ""

        return [deliver_newsletter, post_newsletter]

    async def close(self) -> None:
        await asyncio.gather(self._discord.close(), self._x.close())

    async def _stored(self, number: int) -> Issue:
        if not (issue := await self._archive.issue(number)):
            raise Fault(f"There is no issue {number}.")
        return issue

    async def _assess(self, stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        issue, destination = await self._stored(arguments["number"]), arguments["destination"]
        if context.key != issue.key(destination):  # under any other key it would go out twice
            raise Fault("Only run_newsletter publishes an issue.")
        if destination not in self.names():
            raise Fault("That destination is no longer set up.")
        if destination != "markdown" and time.time() > issue.time + STALE_SECONDS:
            raise Fault("The issue went stale while Famulus was off.")
        if destination != "x":
            return stakes
        x, ledger = self._settings.x, self._assistant.ledger
        price = x.price_with_link if x.links else x.price
        spent = sum(
            row["cost"] for row in await ledger.report(ledger.midnight(), "model") if row["model"] == TOOLS["x"]
        )
        if round(spent + price, 6) > x.daily_budget:
            raise Fault(f"{X_SPENT}, ${x.daily_budget:g}, is spent; NEWSLETTER_X_DAILY_BUDGET raises it.")
        return replace(stakes, cost=price)

    async def _file(self, issue: Issue) -> str:
        path = self._assistant.home.folder / self._settings.folder.expanduser() / formats.file_name(issue)
        await asyncio.to_thread(write_atomically, path, formats.markdown(issue))
        return str(path)

    async def _telegram(self, issue: Issue) -> str:
        thread = await self._assistant.registry.channels["telegram"].conversation(self._settings.telegram_chat)
        if not thread:
            raise Fault("Telegram has no owner yet; send the bot the code that was printed at start-up.")
        await self._assistant.outbox.post(
            thread,
            formats.markdown(issue),
            key=f"{issue.key('telegram')}:message",
            untrusted=True,
            expires=issue.time + STALE_SECONDS,
            unprompted="newsletter" if issue.scheduled and thread.private else "",
        )
        return ""

    async def _post_to_discord(self, issue: Issue) -> None:
        url = str(self._settings.discord_webhook_url)
        url += f"{'&' if '?' in url else '?'}wait=true"  # or Discord says yes before it has saved the message
        for allow in ((404, 429), (404,)):
            if self._webhook_gone:
                break
            response = await self._discord.request("POST", url, json=formats.discord(issue), allow=allow)
            if response.is_success:
                return
            if response.is_redirect:
                break
            self._webhook_gone = response.status_code == 404  # Discord bans those who keep trying one
            if response.status_code == 429:
                await asyncio.sleep(min(float(response.headers.get("Retry-After", 1)), LONGEST_WAIT))
        raise Fault("Discord has no such webhook; check DISCORD_WEBHOOK_URL.")

    async def _post_to_x(self, issue: Issue) -> None:
        x = self._settings.x
        url, headers, _ = (await load("oauthlib.oauth1")).Client(*x.keys).sign(f"{x.url}/2/tweets", "POST")
        response = await self._x.request(
            "POST", url, headers=headers, json={"text": formats.x_post(issue, link=x.links)}
        )
        if not response.is_success:
            raise Fault(f"X answered {response.status_code}; check TWITTER_API_URL.")
