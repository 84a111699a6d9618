import pytest

from tests.kit.telegram import Telegram

HASTE = {
    "wire.HEAD_START_SECONDS": 0,
    "sender.BURST": 1000,
    "channel.SLOW_SECONDS": 0.05,
    "drafts.FIRST_SECONDS": 0.02,
    "drafts.FRAME_SECONDS": 0.02,
}


@pytest.fixture
async def telegram(monkeypatch):
    for name, value in HASTE.items():
        monkeypatch.setattr(f"channels.telegram.{name}", value)
    async with Telegram() as service:
        yield service
