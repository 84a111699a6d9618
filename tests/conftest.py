import gc
import os

import keyring
import pytest
from hypothesis import settings
from keyring.backends.fail import Keyring

from server.tuning import tune_process
from tests.kit.app import InProcess, OwnProcess
from tests.kit.model import Model
from tests.kit.postgres import MISSING, Postgres, programs
from tests.kit.web import Site

tune_process()
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    gc.freeze()  # or each full collection would walk through every library


@pytest.fixture(autouse=True)
def no_real_keyring():
    keyring.set_keyring(Keyring())


@pytest.fixture
async def model():
    async with Model() as scripted:
        yield scripted
    assert not scripted.malformed, "a provider would have refused one of the requests"


async def _running(famulus):
    yield famulus
    await famulus.stop()
    await famulus.http.aclose()


@pytest.fixture
async def app(tmp_path, model, database_url):
    """Famulus in this process; `await app.start()`."""
    async for famulus in _running(InProcess(tmp_path, model, database_url)):
        yield famulus


@pytest.fixture
async def process(tmp_path, model, database_url):
    """Famulus in a process of its own; `await process.start()`."""
    async for famulus in _running(OwnProcess(tmp_path, model, database_url)):
        yield famulus


@pytest.fixture
async def site():
    async with Site() as served:
        yield served


@pytest.fixture(scope="session")
def postgres():
    if not programs():
        pytest.skip(MISSING)
    with Postgres() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def each_database(request):
    """Runs a test once on each: `app` and `process` use what this gives."""
    return request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""


@pytest.fixture
def database_url(request):
    """TEST_DATABASE=postgresql runs every test there."""
    if "each_database" in request.fixturenames:
        return request.getfixturevalue("each_database")
    return request.getfixturevalue("postgres").new_database() if os.environ.get("TEST_DATABASE") == "postgresql" else ""
