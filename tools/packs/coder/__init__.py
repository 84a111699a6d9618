"""The coder: it changes a repository in a worktree of its own, and opens a pull request once the tests pass."""

from collections.abc import Sequence

from agent.assistant import Assistant
from agent.pack import Pack
from agent.profile import Profile
from agent.programs import run_program
from agent.prompts import prompt
from agent.threads import Thread
from agent.tool import Tool
from tools.packs.coder import stages, working
from tools.packs.coder.forgetting import forget
from tools.packs.coder.settings import Settings
from tools.packs.coder.starting import Desk
from tools.packs.coder.workshop import OPTION, Workshop
from tools.projects import FILE, Projects

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    shop = Workshop(assistant, settings)
    at_work, steps = working.tools(shop), stages.tools(shop)
    desk = Desk(shop, [*at_work, *steps])
    unlisted = [*steps, desk.fix_tool()]

    async def by_name(name: str) -> Sequence[Tool]:
        return [each for each in unlisted if each.name == name]

    async def shape(profile: Profile, thread: Thread, words: str) -> None:
        if OPTION in thread.options:
            profile.instructions.append(prompt("prompts/work", __file__))
            profile.remembers = False
        elif thread.id in shop.asking.values():
            profile.hints.append(prompt("prompts/asking", __file__))

    async def check() -> str:
        Projects(assistant.home).check()
        if not (projects := shop.projects()):
            return f"no project in {FILE} yet"
        await run_program(["git", "--version"], assistant.settings.child_environment, seconds=30)
        sandbox = (
            "bubblewrap works" if await shop.confines() else "no sandbox, so each command asks and CI is not fixed"
        )
        return f"{len(projects)} projects; {sandbox}"

    return Pack(
        "coder",
        tools=[*desk.tools(), *at_work],
        commands=[desk.command()],
        missing="" if settings.github.token else "Set GITHUB_TOKEN for pull requests.",
        more_tools=by_name,
        shape=shape,
        check=check,
        forget=lambda pattern: forget(assistant.home.folder, assistant.settings.child_environment, pattern),
        close=shop.github.close,
    )
