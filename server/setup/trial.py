"""Tries new settings in the running assistant, and keeps them if they work."""

import asyncio
from collections.abc import Mapping

from memory.faults import Fault
from server import changes, variables
from server.checks import Finding, examine
from server.review import Review
from server.runtime import Runtime


async def try_settings(runtime: Runtime, values: Mapping[str, str], check: str) -> list[Finding]:
    config = runtime.config
    values = {changes.changeable(config, name, value.strip()): value.strip() for name, value in values.items()}
    given = {name: value for name, value in values.items() if value}
    if faults := (await asyncio.to_thread(Review, config.environment | given)).faults:
        raise Fault(str(faults[0]).replace(f" in {variables.ENVIRONMENT}", ""))
    file = str(changes.file_of(runtime))
    stored = {name: value for name, (value, origin) in config.variables.items() if origin == file}
    works = False
    try:
        await changes.take_up(runtime, values)
        findings = await examine(runtime, lambda name: name == check)
        works = all(finding.state != "fail" for finding in findings)
        return findings
    finally:
        if not works:
            await changes.take_up(runtime, {name: stored.get(name, "") for name in values})
