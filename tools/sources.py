"""How a report that code gathers reads from another pack, which may be missing, slow or broken."""

import asyncio
from dataclasses import replace
from typing import Any

from agent.assistant import Assistant
from agent.policy import Rule
from tools import Context, Result

SOURCE_SECONDS = 45


async def consult(assistant: Assistant, context: Context, label: str, name: str, **arguments: Any) -> Result:
    """Calls a reading tool, and never asks the owner. The arguments must be code's own, since taint is set aside."""
    if not await assistant.registry.find(name):
        return _failed(f"The tool {name} is not installed.")
    if assistant.rules.of(name) is Rule.REQUIRE_APPROVAL:
        return _failed(f"approvals.yaml asks before each {name}.")
    inner = replace(context, key=f"{context.key}:{label}", tainted=False)
    try:
        async with asyncio.timeout(SOURCE_SECONDS):
            return await assistant.executor.run(name, arguments, inner)
    except TimeoutError:
        return _failed("It did not answer in time.")


def _failed(reason: str) -> Result:
    return Result(reason, untrusted=False, failed=True)
