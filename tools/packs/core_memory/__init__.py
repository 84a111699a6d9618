"""What is always in the owner's prompt: core blocks, learnt preferences and the context files."""

from pydantic import PositiveInt

from agent.assistant import Assistant
from agent.pack import Pack
from memory.section import Section
from tools.packs.core_memory.editing import editing
from tools.packs.core_memory.learning import learning
from tools.packs.core_memory.letta import Letta, LettaSettings
from tools.packs.core_memory.prompting import Prompting


class Settings(Section):
    context_file_chars: PositiveInt
    letta: LettaSettings


def build(assistant: Assistant, settings: Settings) -> Pack:
    prompting, letta = Prompting(assistant, settings.context_file_chars), Letta(assistant, settings.letta)
    tools, commands = editing(assistant)

    async def check() -> str:
        return "; ".join([prompting.check_files(), *([await letta.check()] if settings.letta.enabled else [])])

    async def close() -> None:
        prompting.close()
        await letta.api.close()

    return Pack(
        "core_memory",
        "goal, lessons, solved problems",
        tools=[*tools, *learning(assistant)],
        commands=commands,
        shape=prompting.shape,
        services={"letta": letta.run} if settings.letta.enabled else {},
        check=check,
        close=close,
    )
