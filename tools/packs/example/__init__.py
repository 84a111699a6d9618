"""The smallest whole pack, to copy from: a setting, a tool, a command and a schedule, beside an agent and a skill."""

from agent.assistant import Assistant
from agent.command import command
from agent.jobs import Call, Job
from agent.pack import Pack
from memory.section import Section
from tools import Context, Result, Risk, tool


class Settings(Section):
    greeting: str


def build(assistant: Assistant, settings: Settings) -> Pack:
    @tool(risk=Risk.READ, trusted=True)
    def greet(name: str) -> str:
        """Greet somebody."""
        return f"{settings.greeting}, {name}!"

    @command("greet", "Work", usage="NAME")
    async def greet_command(context: Context, name: str) -> Result:
        """Greet somebody."""
        return await assistant.executor.run("greet", {"name": name}, context)

    async def jobs() -> list[Job]:
        return [Job(Call("greet", {"name": "world"}), "every day at 9am", name="morning", title="A greeting")]

    return Pack("example", "greetings", tools=[greet], commands=[greet_command], jobs=jobs)
