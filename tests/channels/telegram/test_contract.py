import pytest

from tests.channels.contract import Contract


class TestTelegram(Contract):
    @pytest.fixture
    def line(self, telegram):
        return telegram
