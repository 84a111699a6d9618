"""The graph and the summary tree: look-ups, background extraction and upkeep."""

from agent.assistant import Assistant
from agent.pack import Pack
from tools.packs.graph.lookups import lookups
from tools.packs.graph.upkeep import upkeep
from tools.packs.graph.worker import Settings, Worker

__all__ = ["Settings", "build"]


def build(assistant: Assistant, settings: Settings) -> Pack:
    worker = Worker(assistant, settings)
    tools, commands = upkeep(assistant, worker)
    return Pack(
        "graph",
        "people, summaries, memory upkeep",
        tools=[*lookups(assistant, settings.summary_after), *tools],
        commands=commands,
        services={"extraction": worker.run},
    )
