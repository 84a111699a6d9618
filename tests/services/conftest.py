import pytest

from tests.kit.services import Service, keyless


@pytest.fixture
async def service(app):
    async with Service() as served:
        app.variables |= keyless(served)
        yield served
        await app.stop()
