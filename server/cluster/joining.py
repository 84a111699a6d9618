"""Makes an assistant one of several."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial

from agent.assistant import Assistant
from agent.supervisor import Supervisor
from server.cluster.dispatcher import SharedDispatcher
from server.cluster.election import Election
from server.cluster.files import SharedHome
from server.cluster.ledger import SharedLedger
from server.cluster.relay import Relay

__all__ = ["SharedHome", "joined"]


@asynccontextmanager
async def joined(assistant: Assistant, url: str, reload_settings: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    home = assistant.home
    assert isinstance(home, SharedHome)
    election, relay = Election(url), Relay(url, assistant.bus)
    dispatcher = SharedDispatcher(assistant, url, election)
    home.bus, assistant.dispatcher, assistant.ledger = assistant.bus, dispatcher, SharedLedger(assistant)
    assistant.supervisor.lead = election.lead
    await dispatcher.open()
    # These outlast the assistant's own services, since turns need them until the very end.
    links = Supervisor(assistant.secrets, longest_wait=4)  # every turn waits for them
    links.start("relay", relay.run)
    links.start("turns", dispatcher.work)
    links.start("sweep", partial(election.lead, "sweep", dispatcher.sweep))
    links.start("files", partial(home.keep_in_step, reload_settings))
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(relay.listening.wait(), 5)
        yield
    finally:
        await relay.flush()
        await links.stop(*links.health)
        await dispatcher.disconnect()
        await election.close()
