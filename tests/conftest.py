import keyring
import pytest
from hypothesis import settings
from keyring.backends.fail import Keyring

from tests.kit.app import InProcess, OwnProcess
from tests.kit.model import Model
from tests.kit.web import Site

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("quick")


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
async def app(tmp_path, model):
    """Famulus in this process; `await app.start()`."""
    async for famulus in _running(InProcess(tmp_path, model)):
        yield famulus


@pytest.fixture
async def process(tmp_path, model):
    """Famulus in a process of its own; `await process.start()`."""
    async for famulus in _running(OwnProcess(tmp_path, model)):
        yield famulus


@pytest.fixture
async def site():
    async with Site() as served:
        yield served
