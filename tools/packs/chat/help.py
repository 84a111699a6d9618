from typing import get_args

from agent.assistant import Assistant
from agent.command import Command, Group, command
from agent.policy import Who
from tools import Context


def commands(assistant: Assistant) -> list[Command]:
    @command("start", "Chat", reach=Who.MEMBER, urgent=True)
    async def start(context: Context, argument: str) -> str:
        """Say hello."""
        return f"I am {assistant.settings.agent.name}. Write to me in plain words; /help lists the commands."

    @command("help", "Chat", usage="[all]", reach=Who.MEMBER, urgent=True, everyday=True)
    async def help(context: Context, argument: str) -> str:
        """List the commands."""
        named = assistant.registry.commands
        known = [each for name, each in named.items() if name == each.name and context.thread.who.reaches(each.reach)]
        if (one := named.get(argument.lower().lstrip("/"))) in known and one:
            return _line(one)
        everything = argument.lower() == "all"
        sections = []
        for group in get_args(Group):
            if lines := [_line(each) for each in known if each.group == group and (everything or each.everyday)]:
                sections.append("\n".join([f"**{group}**", *lines]))
        return "\n\n".join(sections if everything else [*sections, "`/help all` lists every command."])

    return [start, help]


def _line(each: Command) -> str:
    also = f" (also {', '.join(f'/{alias}' for alias in each.aliases)})" if each.aliases else ""
    return f"- /{each.name}{f' `{each.usage}`' if each.usage else ''}: {each.summary}{also}"
