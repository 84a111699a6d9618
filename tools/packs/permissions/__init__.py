"""The owner's say over what runs: approvals, rules and plan mode."""

from agent.assistant import Assistant
from agent.pack import Pack
from tools.packs.permissions import answers, planning, rules


def build(assistant: Assistant) -> Pack:
    plans = planning.Plans(assistant)
    commands = [*answers.commands(assistant), *rules.commands(assistant), plans.command()]
    return Pack("permissions", tools=[plans.tool()], commands=commands, shape=plans.shape, check=rules.check(assistant))
