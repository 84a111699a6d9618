from types import SimpleNamespace

import pytest

from tests.kit.agentmail import AgentMail
from tests.kit.standin import eventually
from tests.kit.telegram import telegram  # noqa: F401


@pytest.fixture
async def world(app, site, telegram):  # noqa: F811
    """Mail, Telegram and the web, all at once. `await world.start()`."""
    async with AgentMail() as mail:

        async def start(**variables):
            services = {**mail.variables, **telegram.variables, "FETCH_ALLOWED_HOSTS": site.host}
            await app.start(**services, OWNER_EMAIL=world.owner, **variables)
            await telegram.listening()
            await eventually(lambda: mail.polls > 1, 60)

        world = SimpleNamespace(app=app, site=site, mail=mail, telegram=telegram, start=start, owner="me@owner.example")
        yield world
        await app.stop()
