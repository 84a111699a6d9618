"""Running code: offline by default, and on a rented machine when it needs packages or the internet."""

import shutil
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from agent.assistant import Assistant
from agent.pack import Pack
from memory.discovery import load
from memory.section import Section
from tools import Fault, Result, Risk, tool
from tools.sandbox import Language, Limits, Sandbox
from tools.sandbox.bubblewrap import Bubblewrap

SPARE_SECONDS = 60  # so that a sandbox's own limit comes before the executor's


class Online(Section):
    api_key: Annotated[str, Field(repr=False)]
    api_url: str
    sandbox_url: str
    seconds: Annotated[PositiveInt, Field(le=3000)]
    cost: NonNegativeFloat


class Settings(Section):
    seconds: PositiveFloat
    megabytes: PositiveInt
    python: str
    node: str
    e2b: Online


def build(assistant: Assistant, settings: Settings) -> Pack:
    limits, e2b, environment = (
        Limits(settings.seconds, settings.megabytes),
        settings.e2b,
        assistant.settings.child_environment,
    )
    confined: Sandbox = Bubblewrap(limits, environment, settings.python, settings.node)
    offline = tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True, seconds=2 * limits.seconds + SPARE_SECONDS)

    @offline
    async def run_python(code: str) -> Result:
        """Run a subset of Python (math, json, re, datetime; no packages, files or network) and get what it prints."""
        sandbox: Sandbox = (await load("tools.sandbox.monty")).Monty(limits)
        return await sandbox.run(code)

    @offline
    async def run_code(code: str, language: Language = "python") -> Result:
        """Run full Python with its standard library, or Node, and get what it prints. Offline; no file is kept."""
        return await confined.run(code, language)

    @tool(risk=Risk.EXECUTE, cost=e2b.cost, seconds=e2b.seconds + 2 * SPARE_SECONDS)
    async def run_code_online(code: str, language: Language = "python", packages: Sequence[str] = ()) -> Result:
        """Run code on a paid E2B machine with the internet, after installing `packages` by pip or npm."""
        module = await load("tools.sandbox.e2b")
        sandbox: Sandbox = module.E2B(e2b.seconds, e2b.api_key, e2b.api_url, e2b.sandbox_url, packages)
        return await sandbox.run(code, language)

    tools, missing = [run_python], []
    if shutil.which("bwrap", path=environment.get("PATH")):
        tools.append(run_code)
    else:
        missing.append("Install bubblewrap (Linux) for full Python, JavaScript and TypeScript.")
    if e2b.api_key:
        tools.append(run_code_online)
    else:
        missing.append("Set E2B_API_KEY for code that needs packages or the internet.")

    async def check() -> str:
        free = [each for each in tools if each is not run_code_online]
        for each in free:
            if (result := await each("print(6 * 7)")).text != "42":
                raise Fault(f"{each.name} cannot run a line of Python: {result.text}")
        return f"{' and '.join(each.name for each in free)} ran a line of Python"

    return Pack("code", "run Python, JavaScript", tools=tools, missing=" ".join(missing), check=check)
