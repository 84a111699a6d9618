"""The examples of docs/architecture.md, saved where their first lines say and found as the real ones are."""

import re
import sys

import pytest

import channels
import tools.packs
from tests.kit.app import ROOT
from tests.kit.model import Call
from tests.kit.standin import eventually

EXAMPLE = re.compile(r"^```python\n# (\S+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.fixture
def examples(app, tmp_path, monkeypatch):
    for name, code in EXAMPLE.findall((ROOT / "docs/architecture.md").read_text()):
        app.write(name.removeprefix("~/.famulus/") if name.startswith("~") else tmp_path / "checkout" / name, code)
    for package, folder in ((channels, "channels"), (tools.packs, "tools/packs")):
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path / "checkout" / folder)])
    yield
    for name in ("channels.spool", "tools.packs.tally"):
        sys.modules.pop(name, None)


async def test_the_channel_carries_a_turn_that_uses_the_tool_and_the_pack(examples, app, model):
    model.script([Call("count_words", text="one two three"), Call("add_to_tally", amount=3)], "Three.")
    question = app.write("spool/in/1.txt", "How many words?")
    await app.start()
    (answer,) = await eventually(lambda: list(app.home.glob("spool/out/*.txt")))
    assert answer.read_text() == "Three." and model.results() == ["3", "The tally is 3."]
    await eventually(lambda: not question.exists())
    assert await app.say("/tally 2") == "The tally is 5."
    assert "valid integer" in await app.say("/tally two")
