"""Tries new settings in the running assistant, and keeps them if they work."""

import asyncio
from collections.abc import Mapping

from memory.faults import Fault
from server import changes, variables
from server.checks import Finding, examine
from server.review import Review
from server.runtime import Runtime
from server.settings_pack import AT_START_ONLY


async def try_settings(runtime: Runtime, values: Mapping[str, str], check: str) -> list[Finding]:
    config = runtime.config
    values = {changes.variable_named(config, name): value.strip() for name, value in values.items()}
    for name, value in values.items():
        if name in AT_START_ONLY or config.variables.get(name, ("", ""))[1] == variables.ENVIRONMENT:
            raise Fault(f"{name} is fixed when Famulus starts, or by its environment; change it there.")
        if not value.isprintable():
            raise Fault(f"{name} should be one line of plain text.")
    given = {name: value for name, value in values.items() if value}
    if faults := (await asyncio.to_thread(Review, config.environment | given)).faults:
        raise Fault(str(faults[0]).replace(f" in {variables.ENVIRONMENT}", ""))
    stored = {name: value for name, (value, origin) in config.variables.items() if origin == _file(runtime)}
    works = False
    try:
        await _take_up(runtime, values)
        findings = await examine(runtime, lambda name: name == check)
        works = all(finding.state != "fail" for finding in findings)
        return findings
    finally:
        if not works:
            await _take_up(runtime, {name: stored.get(name, "") for name in values})


def _file(runtime: Runtime) -> str:
    return str(runtime.config.home / (variables.SHARED_ENV_FILE if runtime.server.database_url else ".env"))


async def _take_up(runtime: Runtime, values: Mapping[str, str]) -> None:
    home, shared = runtime.assistant.home, bool(runtime.server.database_url)
    await home.sync()
    for name, value in values.items():
        await asyncio.to_thread(changes.store, home.folder, name, value, shared=shared)
    await home.sync()
    await runtime.reload()
