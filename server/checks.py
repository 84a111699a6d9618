"""What `doctor` examines in an open assistant."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from sqlalchemy import func, select

from agent.assistant import Assistant
from agent.ledger import Account, Spender
from agent.models.catalog import Target
from agent.supervisor import describe
from memory.tables.log import events
from server.runtime import Runtime

CHECK_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    state: Literal["ok", "off", "fail"]
    detail: str


async def examine(runtime: Runtime) -> list[Finding]:
    assistant = runtime.assistant
    packs = assistant.registry.packs.values()
    targets = {
        str(target): target for role in assistant.settings.models.roles for target in assistant.models.chain(role)
    }
    checks: dict[str, Callable[[], Awaitable[str]]] = {
        "database": partial(_database, assistant),
        **{name: partial(_model, assistant, target) for name, target in targets.items()},
        **{pack.name: pack.check for pack in packs if pack.check},
    }

    async def run(name: str) -> Finding:
        try:
            async with asyncio.timeout(CHECK_SECONDS):
                return Finding(name, "ok", await checks[name]())
        except TimeoutError:
            return Finding(name, "fail", f"No answer in {CHECK_SECONDS} s; check its address and the network.")
        except Exception as error:
            return Finding(name, "fail", assistant.secrets.mask(describe(error)))

    off = [Finding(pack.name, "off", pack.missing) for pack in packs if pack.missing]
    return [*await asyncio.gather(*map(run, checks)), *off]


async def _database(assistant: Assistant) -> str:
    await assistant.state.set("doctor", None)
    return f"writable, with {await assistant.database.value(select(func.count()).select_from(events)):,} events"


async def _model(assistant: Assistant, target: Target) -> str:
    if target.transport == "local":
        return "built in; it is downloaded and loaded on first use"
    await assistant.models.write(
        "fast", "Answer with one word.", "Ready?", Account("doctor", Spender.CHAT), str(target)
    )
    return "it answers"
