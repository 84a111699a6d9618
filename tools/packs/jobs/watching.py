"""The tool that makes watchers."""

from dataclasses import replace
from typing import Any

from agent.assistant import Assistant
from agent.jobs import Job, Watch
from agent.jobs.job import Condition
from agent.policy import Rule, Stakes, Who
from agent.registry import usable
from agent.tool import Arguments, Tool
from tools import Context, Fault, Result, Risk
from tools import tool as as_tool
from tools.packs.jobs.maker import Maker, refuse_in_a_job

WORDS = {"changes": "changes", "contains": "shows", "lacks": "lacks", "fails": "is down"}


def watch_tool(assistant: Assistant, maker: Maker) -> Tool:
    async def check(
        url: str, name: str, arguments: Arguments | None, context: Context
    ) -> tuple[str, Arguments, Stakes]:
        """The call that would be repeated, and its stakes."""
        if bool(url) == bool(name):
            raise Fault("Give either a url, or a tool and its arguments.")
        name, arguments = ("fetch_url", {"url": url}) if url else (name, arguments or {})
        if not (found := await assistant.registry.find(name)) or not usable(*found, context.thread, context.profile):
            raise Fault(f"There is no tool named {name[:64]!r} to watch with; load_tools shows what there is.")
        return name, arguments, await found[1].stakes(found[1].validate(arguments), context)

    async def assess(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        refuse_in_a_job(context)
        name, _, inner = await check(arguments["url"], arguments["tool"], arguments["arguments"], context)
        rule = assistant.rules.of(name)
        if inner.risk is Risk.DESTRUCTIVE or rule is Rule.DENY:
            raise Fault(f"A watcher may not use that call of {name}, since it is destructive or denied.")
        if inner.risk is not Risk.READ or inner.cost or rule is Rule.REQUIRE_APPROVAL:
            return replace(stakes, question=f"the watcher would run {name} at every check without asking again")
        return stakes

    @as_tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, lasting=True, reach=Who.OWNER, assess=assess)
    async def watch(
        context: Context,
        url: str = "",
        condition: Condition = "changes",
        phrase: str = "",
        when: str = "every 15m",
        channel: str = "",
        tool: str = "",
        arguments: dict[str, Any] | None = None,
    ) -> Result:
        """Check a url, or any tool's result, with no model, and alert if it changes, contains or lacks `phrase`, or
        fails (is down). With "changes", a phrase narrows it to the lines that hold the phrase."""
        name, given, stakes = await check(url, tool, arguments, context)
        if condition in ("contains", "lacks") and not phrase.strip():
            raise Fault(f"The condition {condition!r} needs a phrase.")
        if not (await maker.jobs.plan(when))[0].recurring:
            raise Fault('A watcher repeats; give a time such as "every 15m".')
        target = url or " ".join([name, *map(str, given.values())])
        job = Job(
            Watch(name, given, condition, phrase.strip()),
            when,
            title=target,
            source="watcher",
            channel=channel,
            grants=[(name, stakes.scope)] if context.approved else [],
            retries=int(condition == "fails"),  # one lost request is not an outage
        )
        made = await maker.make(job, context)
        if not made.last:
            await maker.jobs.run_now(made.id)
        result = maker.confirm(made)
        quoted = f' "{phrase.strip()}"' if condition in ("contains", "lacks") else ""
        text = f"{result.text} I will tell you if it {WORDS[condition]}{quoted}."
        return replace(result, text=text, receipt=text)

    return watch
