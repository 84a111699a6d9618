"""What holds across packs: a specialist can be deleted, and all of them together fit the prompt."""

import re
import sys

import pytest

import tools.packs
from memory.discovery import submodules
from server.config import Config, is_secret
from tests.kit.app import ROOT

PACKS = ROOT / "tools/packs"
SPECIALISTS = sorted(path.parent.name for path in PACKS.glob("*/agent.md"))


NEEDED = {"calendar", "mailbox", "coder", "example"}  # what other packs call on, and then those that call


@pytest.mark.parametrize("gone", [NEEDED, set(SPECIALISTS) - NEEDED], ids=["needed", "needing"])
async def test_deleting_a_packs_folder_breaks_nothing(app, model, site, tmp_path, monkeypatch, gone):
    submodules("tools.packs")  # or later tests would be left with modules from the copy
    (copy := tmp_path / "packs").mkdir()
    for folder in PACKS.iterdir():
        if folder.name not in gone:
            (copy / folder.name).symlink_to(folder)
    monkeypatch.setattr(tools.packs, "__path__", [str(copy)])
    await app.start(GITHUB_TOKEN="placeholder", GITHUB_API_URL=site.url)
    assert gone.isdisjoint(app.assistant.registry.packs)
    listed = await app.say("/agents")
    assert {each for each in SPECIALISTS if re.search(rf"^\W*{each}\b", listed, re.MULTILINE)} == {
        each for each in SPECIALISTS if each not in (*gone, "example")
    }
    assert "/agents" in await app.say("/help all")
    assert ("There is no /briefing" if "business" in gone else "Morning briefing") in await app.say("/briefing")
    model.script("Hello.")
    assert await app.say("hi") == "Hello."


def test_nothing_outside_a_specialist_imports_it():
    """The modules above were loaded already, so an import of a deleted one would not show there."""
    named = re.compile(rf"tools\.packs(?:\.| import )({'|'.join(SPECIALISTS)}|calendar|mailbox)\b")
    for floor in ("memory", "agent", "tools", "channels", "server"):
        for path in (ROOT / floor).rglob("*.py"):
            assert all(path.is_relative_to(PACKS / name) for name in named.findall(path.read_text())), path


def test_no_pattern_counts_a_unicode_class():
    """pydantic's engine copies the class for each count: `\\w{1,100}` takes 10 MB. `max_length` takes none."""
    counted = re.compile(r'pattern=r"[^"]*\\[wWSD][^"{]*\{\d')
    for floor in ("memory", "agent", "tools", "channels", "server"):
        assert not [path for path in (ROOT / floor).rglob("*.py") if counted.search(path.read_text())]


async def test_hi_stays_small_with_every_key_set(app, model, site):
    variables = {"OWNER_EMAIL": "owner@example.invalid", "OWNER_PHONE": "+12025550100", "DISPLAY": ":99"}
    for key, setting in Config(app.variables).settings.items():
        if setting.names and key[0] in ("packs", "channels"):
            if key[-1].endswith("url") and key != ("channels", "telegram", "webhook_url"):
                variables[setting.names[0]] = site.url
            elif is_secret(key, setting) and not key[-1].endswith("url"):
                variables[setting.names[0]] = "whsec_cGxhY2Vob2xkZXJz"
    await app.start(
        **variables | {"TELEGRAM_BOT_TOKEN": f"123456789:{'x' * 35}"},
        TELEGRAM_OWNER_ID="1",
        SENDBLUE_PHONE_NUMBER="+12025550101",
        SHOPIFY_STORE_DOMAIN="shop",
        OPENCLAW_CLI_PATH=sys.executable,
        RAILWAY_PROGRAM=sys.executable,
    )
    assert {pack.name for pack in app.assistant.registry.packs.values() if pack.missing} <= {"code", "voice"}
    await app.say("hi")
    assert len(model.prompt()) < 6000
