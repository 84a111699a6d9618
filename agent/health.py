from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, func, select

from agent.approvals import State
from agent.courier import UNFINISHED
from agent.tables.approvals import approvals
from agent.tables.outbox import outbox
from agent.tables.threads import pending

if TYPE_CHECKING:
    from agent.assistant import Assistant


async def health(assistant: "Assistant") -> dict[str, Any]:
    """The state of channels, services, queues and tools, for /status and /health."""

    def queues(connection: Connection) -> dict[str, int | None]:
        count = select(func.count())
        return {
            "messages": connection.scalar(count.select_from(pending)),
            "deliveries": connection.scalar(count.where(UNFINISHED).select_from(outbox)),
            "approvals": connection.scalar(count.where(approvals.c.state == State.WAITING)),
        }

    packs, channels, services = assistant.registry.packs, assistant.registry.channels, assistant.supervisor.health
    return {
        "channels": {name: services.get(name, "not listening") for name in channels},
        "services": {name: state for name, state in services.items() if name not in channels},
        "queues": await assistant.database.read(queues),
        "tools": sorted(tool.name for pack in packs.values() for tool in pack.tools),
        "missing": {name: pack.missing for name, pack in packs.items() if pack.missing},
    }
