import pytest

from tests.kit.github import GitHub


@pytest.fixture
async def github(app, tmp_path):
    async with GitHub(tmp_path) as service:
        yield service
        await app.stop()
