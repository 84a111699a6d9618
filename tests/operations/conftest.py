import shutil

import pytest

from memory import cipher
from memory.migrations import REVISIONS
from server.backup import sealing
from server.storage import DATABASE
from tests.kit.app import ROOT, InProcess


@pytest.fixture
async def second(tmp_path, model):
    other = InProcess(tmp_path / "second", model)
    async with other.http:
        yield other
        await other.stop()


@pytest.fixture
def lived(app):
    """The home of `app` as `live_in` leaves it, without the wait."""
    app.home.mkdir()
    shutil.copyfile(ROOT / f"tests/schemas/{REVISIONS[-1]}.db", app.home / DATABASE)


@pytest.fixture
def database_url(request):
    """These tests choose their databases themselves."""
    return request.getfixturevalue("each_database") if "each_database" in request.fixturenames else ""


@pytest.fixture
def quick_keys(monkeypatch):
    monkeypatch.setattr(cipher, "ROUNDS", 1)
    monkeypatch.setattr(sealing, "MEMORY", 8192)
