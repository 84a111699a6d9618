"""What `doctor` examines in an open assistant."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sqlalchemy import Connection, func, select

from agent.assistant import Assistant
from agent.ledger import Account, Spender
from agent.models.catalog import Target
from agent.supervisor import describe
from memory.faults import Fault
from memory.tables.log import events
from server.config import is_secret
from server.runtime import Runtime

CHECK_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    state: Literal["ok", "off", "warn", "fail"]
    detail: str


async def examine(runtime: Runtime, wanted: Callable[[str], bool] = lambda name: True) -> list[Finding]:
    """`wanted` is asked about "database", "models" and each pack's name."""
    assistant = runtime.assistant
    packs = [pack for pack in assistant.registry.packs.values() if wanted(pack.name)]
    checks: dict[str, Callable[[], Awaitable[str]]] = {}
    unusable = []
    if wanted("database"):
        checks["database"] = partial(_database, assistant)
    try:
        for role in assistant.settings.models.roles if wanted("models") else ():
            checks |= {str(target): partial(_model, assistant, target) for target in assistant.models.chain(role)}
    except Fault as fault:
        unusable.append(Finding("models", "fail", str(fault)))
    checks |= {pack.name: pack.check for pack in packs if pack.check}

    async def run(name: str) -> Finding:
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                return Finding(name, "ok", await checks[name]())
        except TimeoutError:
            return Finding(name, "fail", f"No answer in {CHECK_SECONDS} s; check its address and the network.")
        except Exception as error:
            return Finding(name, "fail", assistant.secrets.mask(describe(error)))

    settings = runtime.config.settings.items()
    begun = {key[1] for key, setting in settings if key[0] == "channels" and setting.value and is_secret(key, setting)}
    off = [Finding(pack.name, "warn" if pack.name in begun else "off", pack.missing) for pack in packs if pack.missing]
    return [*await asyncio.gather(*map(run, checks)), *unusable, *off]


async def _database(assistant: Assistant) -> str:
    def is_whole(connection: Connection) -> bool:
        return (
            connection.dialect.name != "sqlite" or connection.exec_driver_sql("PRAGMA quick_check(1)").scalar() == "ok"
        )

    if not await assistant.database.read(is_whole):
        raise Fault("The database is damaged; move the home aside, and `famulus restore` a backup.")
    await assistant.state.set("doctor", None)
    return f"writable, with {await assistant.database.value(select(func.count()).select_from(events)):,} events"


async def _model(assistant: Assistant, target: Target) -> str:
    if target.transport == "local":
        return "built in; it is downloaded and loaded on first use"
    await assistant.models.write(
        "fast", "Answer with one word.", "Ready?", Account("doctor", Spender.CHAT), str(target)
    )
    return "it answers"
