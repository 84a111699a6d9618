"""Five Markdown notes about the owner, written from memory."""

from dataclasses import replace
from pathlib import Path

from agent.assistant import Assistant
from agent.command import command
from agent.ledger import Account
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.tool import Arguments
from memory.section import Maybe, Section, UserPath
from tools import Context, Result, Risk, tool
from tools.packs.palace.builder import Builder

BUILD_SECONDS = 1800


class Settings(Section):
    folder: Maybe[UserPath]


def build(assistant: Assistant, settings: Settings) -> Pack:
    builder = Builder(assistant, settings.folder)

    def resolved(folder: str) -> Path:
        return assistant.home.folder / Path(folder).expanduser()

    async def assess(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        if arguments["dry_run"]:
            return replace(stakes, risk=Risk.READ, lasting=False)
        if arguments["folder"] or not await builder.folder():
            return replace(stakes, question="it writes what I know of you to plain, unencrypted files")
        return stakes

    @tool(
        risk=Risk.WRITE_LOW,
        trusted=True,
        lasting=True,
        idempotent=True,
        reach=Who.OWNER,
        assess=assess,
        seconds=BUILD_SECONDS,
    )
    async def build_palace(context: Context, dry_run: bool = False, folder: str = "") -> str:
        """Write the five palace notes about the owner from memory, and sync them into core memory."""
        chosen = resolved(folder) if folder else await builder.folder()
        account = Account.of(context.thread, context.profile.budget, "palace")
        return await builder.build(chosen or resolved("palace"), account, save=not dry_run)

    @command("palace", "Memory", usage="[dry-run]")
    async def palace_command(context: Context, argument: str) -> Result:
        """Build the palace notes, and sync them into core memory."""
        return await assistant.executor.run("build_palace", {"dry_run": bool(argument)}, context)

    return Pack(
        "palace",
        "owner's profile notes",
        tools=[build_palace],
        commands=[palace_command],
        services={"palace": builder.run},
    )
