from collections.abc import Awaitable, Callable
from difflib import get_close_matches
from fnmatch import fnmatchcase

from agent.assistant import Assistant
from agent.command import Command, command
from agent.policy import Rule
from agent.questions import fenced
from agent.rules import ALIASES, FILE
from tools import Context, Fault

USAGE = "TOOL allow|require_approval|deny|default"


def commands(assistant: Assistant) -> list[Command]:
    @command("approvals", "Permission", urgent=True)
    async def approvals(context: Context, argument: str) -> str:
        """Show the autonomy level, the rules and the standing grants."""
        rules = [f"{name}: {rule}" for name, rule in assistant.rules.all().items()]
        grants = [f"{tool}: {scope}" for tool, scope in await assistant.approvals.grants()]
        return "\n".join(
            [
                f"Autonomy: {context.profile.autonomy}.",
                *([f"Rules in {FILE}:", fenced("\n".join(rules))] if rules else [f"{FILE} has no rules."]),
                *(["Always allowed:", fenced("\n".join(grants))] if grants else []),
                f"`/set_approval {USAGE}` changes a rule, and takes back that tool's grants.",
            ]
        )

    @command("set_approval", "Permission", usage=USAGE)
    async def set_approval(context: Context, argument: str) -> str:
        """Set a tool's rule, and take back its grants."""
        try:
            name, mode = argument.split(maxsplit=1)
            rule = None if mode.lower() == "default" else Rule(mode)
        except ValueError:
            raise Fault(f"Write `/set_approval {USAGE}`.") from None
        name = ALIASES.get(name, name)
        if rule and "*" not in name and not await assistant.registry.find(name):
            raise Fault(f"There is no tool named {name}.{_suggestion(assistant, name)}")
        await assistant.rules.set(name, rule)
        granted = {tool for tool, _ in await assistant.approvals.grants() if fnmatchcase(tool.lower(), name.lower())}
        revoked = sum([await assistant.approvals.revoke(tool) for tool in granted])
        return f"{name}: {rule or 'back to its default'}." + (f" Grants taken back: {revoked}." if revoked else "")

    return [approvals, set_approval]


def check(assistant: Assistant) -> Callable[[], Awaitable[str]]:
    async def rules_name_tools() -> str:
        rules = assistant.rules.all()
        for name in rules:
            if not any(fnmatchcase(tool, name) for tool in _names(assistant)) and (
                close := _suggestion(assistant, name)
            ):
                raise Fault(f"{FILE} has a rule for {name}, which is no tool.{close}")
        return f"{assistant.settings.permissions.autonomy}, with {len(rules)} rules"

    return rules_name_tools


def _names(assistant: Assistant) -> list[str]:
    return [tool.name for pack in assistant.registry.packs.values() for tool in pack.tools]


def _suggestion(assistant: Assistant, name: str) -> str:
    return "".join(f" Did you mean {close}?" for close in get_close_matches(name, _names(assistant), 1, 0.75))
