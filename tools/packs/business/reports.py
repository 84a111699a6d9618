"""The briefing and the review. Code gathers and lays them out; a model only adds an opening, if it can."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any

from agent.assistant import Assistant
from agent.ledger import Account
from agent.mail import one_line
from agent.prompts import prompt
from agent.taint import defuse
from memory.blocks import Blocks
from tools import Context, Fault, Result
from tools.projects import Projects
from tools.sources import consult

MODEL_SECONDS = 45
OPENING_CHARS, LINE_CHARS = 800, 300
BLOCKS = {"active_goal": "Goal", "current_focus": "Focus"}
_HIGH = re.compile(r"\W*(?:high|urgent|top|critical|p[01])\b", re.IGNORECASE)


class Reports:
    def __init__(self, assistant: Assistant, context: Context) -> None:
        self._assistant, self._context = assistant, context
        self._today = datetime.now(assistant.settings.owner.timezone).date()

    async def briefing(self) -> Result:
        sources = {
            "Calendar": self._read("calendar", "list_events", _first(30)),
            "Weather": self._read("weather", "weather", _forecast),
            "Mail": self._read("mail", "urgent_mail"),
            "Notes": self._read("notes", "list_notes", _first(10)),
            "Priorities": self._priorities(),
        }
        return await self._write(f"Morning briefing, {self._today:%A %-d %B}", "briefing", sources)

    async def review(self) -> Result:
        def week(first: date) -> Awaitable[Result]:
            return self._read(str(first), "list_events", _first(40), first_day=str(first), days=7)

        sources = {
            "The past week": week(self._today - timedelta(days=6)),
            "The week ahead": week(self._today + timedelta(days=1)),
            "Mail": self._read("mail", "urgent_mail"),
            "Newest finished notes": self._read("done", "list_notes", _last(10), done=True),
            "Open notes": self._read("notes", "list_notes", _first(20)),
            "Priorities": self._priorities(),
        }
        return await self._write(f"Weekly review, {self._today:%A %-d %B}", "review", sources)

    async def _read(self, label: str, name: str, shape: Callable[[str], str] = str, **arguments: Any) -> Result:
        result = await consult(self._assistant, self._context, label, name, **arguments)
        try:
            return result if result.failed else replace(result, text=shape(result.text))
        except (LookupError, TypeError, ValueError):
            return Result("Its answer could not be read.", failed=True)

    async def _priorities(self) -> Result:
        blocks = await Blocks(self._assistant.database).current()
        held = {name: blocks[label].text for label, name in BLOCKS.items() if label in blocks}
        lines = [f"- {name}: {one_line(text)}" for name, text in held.items() if text]
        projects = Projects(self._assistant.home)
        lines += [f"- {one_line(each.name)}" for each in projects.all if _HIGH.match(each.priority)]
        lines += [f"- {problem}" for problem in projects.problems if not projects.all]
        return Result("\n".join(lines) or "None set; `/goal` sets one.")

    async def _write(self, title: str, prompt_name: str, sources: Mapping[str, Awaitable[Result]]) -> Result:
        found = dict(zip(sources, await asyncio.gather(*sources.values()), strict=True))
        texts = {name: defuse(each.text) if each.untrusted else each.text for name, each in found.items()}
        sections = [f"**{name}**\n{texts[name]}" for name, each in found.items() if not each.failed]
        failures = [f"- {name}: {one_line(texts[name])}" for name, each in found.items() if each.failed]
        missing = "\n".join(["**Could not be read**", *failures]) if failures else ""
        body = "\n\n".join(filter(None, [*sections, missing]))
        # A model that asked for the report words its own reply, and the receipt then names the failures.
        by_model = self._context.turn is not None
        opening = "" if by_model else await self._opening(prompt_name, f"{title}\n\n{body}")
        text = "\n\n".join(filter(None, [f"**{title}**", opening, body]))
        return Result(text, any(each.untrusted for each in found.values()), receipt=missing if by_model else "")

    async def _opening(self, name: str, report: str) -> str:
        instructions = prompt(name, __file__)
        account = Account.of(self._context.thread, self._context.profile.budget, "business")
        try:
            async with asyncio.timeout(MODEL_SECONDS):
                written = await self._assistant.models.write("fast", instructions, report, account)
        except (Fault, TimeoutError):
            return "(No model was available to sum this up.)"
        # On one line and with no fence, so that it can neither pose as a section nor swallow those below.
        return defuse(re.sub(r"[`~<]", "", one_line(written, OPENING_CHARS)))


def _first(count: int) -> Callable[[str], str]:
    def shape(text: str) -> str:
        lines = [line[:LINE_CHARS] for line in text.splitlines()]
        return "\n".join([*lines[:count], *([f"- and {len(lines) - count} more"] if lines[count:] else [])])

    return shape


def _last(count: int) -> Callable[[str], str]:
    return lambda text: "\n".join(line[:LINE_CHARS] for line in text.splitlines()[-count:])


def _forecast(text: str) -> str:
    forecast = json.loads(text)
    today = forecast["daily"][0]
    rain = "" if today["rain_chance"] is None else f", {today['rain_chance']:.0f}% chance of rain"
    outlook = f"{today['summary']}, {round(today['min_c'])} to {round(today['max_c'])} °C{rain}"
    return f"{forecast['place']}: {outlook}. {forecast['attribution']}."
