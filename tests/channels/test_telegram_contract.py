import pytest

from tests.channels.contract import Contract
from tests.kit.telegram import Telegram


class TestTelegram(Contract):
    @pytest.fixture
    async def line(self):
        async with Telegram() as line:
            yield line
