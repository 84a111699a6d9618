import pytest


@pytest.fixture(autouse=True)
def short_back_offs(monkeypatch):
    monkeypatch.setattr("agent.supervisor.FIRST_WAIT", 0.05)
    monkeypatch.setattr("agent.supervisor.LONGEST_WAIT", 0.5)
    monkeypatch.setattr("agent.courier.LONGEST_RETRY", 0.05)
