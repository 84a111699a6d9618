from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from server.cli import process
from server.config import Config
from server.http import private_socket, serving
from server.runtime import open_runtime


@asynccontextmanager
async def transient_server(config: Config) -> AsyncIterator[str]:
    """Serves one command when no server runs. It starts no listener and no job, and finishes what it was asked."""
    async with open_runtime(config, process.prepare(config, screen=False)) as runtime:
        assistant = runtime.assistant
        with private_socket() as (listener, address):
            async with serving(runtime, listener):
                assistant.supervisor.start("outbox", assistant.courier.run)
                if runtime.server.database_url:  # only its one leader runs approved calls, and there may be no server
                    assistant.supervisor.start("approvals", assistant.approvals.run)
                yield address
                await assistant.settle()
