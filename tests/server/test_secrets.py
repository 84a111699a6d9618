import logging

import keyring
import pytest
from keyring.backend import KeyringBackend

from server.config import Config
from server.logs import Structured
from tests.kit.app import MODEL_KEY
from tests.kit.model import Call

NEW_KEY = "dsk-Zq7741xkvNewKey0099"


class Ring(KeyringBackend):
    priority = -1

    def __init__(self):
        self.kept = {}

    def set_password(self, service, name, password):
        self.kept[service, name] = password

    def get_password(self, service, name):
        return self.kept.get((service, name))


async def test_a_setting_changes_by_asking_with_no_restart(app, model):
    model.script(Call("set_setting", name="owner.timezone", value="Asia/Tokyo"), "Done.")
    assert (
        await (await app.start(OWNER_TIMEZONE="")).say("update my timezone")
        == "Done.\n\nOWNER_TIMEZONE is now Asia/Tokyo."
    )
    assert "JST]" in model.prompt()
    assert "Asia/Tokyo" in await (await app.restart()).say("/config timezone")


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("OWNER_TIMEZONE=Nowhere", "should be a time zone"),
        ("OWNER_NAME=x", "set in the environment"),
        ("OWNER_TIMEZOME=UTC", "Did you mean OWNER_TIMEZONE"),
        ("FAMULUS_PORT=1", "only at the start"),
    ],
)
async def test_a_change_that_cannot_hold_is_refused(app, change, said):
    assert said in await (await app.start(OWNER_TIMEZONE="")).say(f"/config {change}")
    assert not (app.home / ".env").exists()


async def test_the_model_cannot_widen_its_own_authority_unasked(app, model):
    model.script(Call("set_setting", name="ANTHROPIC_BASE_URL", value="https://elsewhere.example"))
    assert "Approval 1" in await (await app.start(AGENT_AUTONOMY="autonomous")).say("be faster")


async def test_a_key_given_in_chat_stays_only_in_a_private_file(app, model):
    model.script(Call("set_setting", name="DEEPSEEK_API_KEY", value=NEW_KEY))
    await (await app.start()).say(f"My DeepSeek key is {NEW_KEY}")
    assert NEW_KEY not in model.prompt() + await app.say("/config all")
    assert app.assistant.settings.models.providers["deepseek"].api_key == NEW_KEY
    assert app.files_holding("7741xkv") == [app.home / ".env"] and (app.home / ".env").stat().st_mode & 0o077 == 0


async def test_a_key_goes_to_the_keyring_where_there_is_one(app, model):
    keyring.set_keyring(Ring())
    await (await app.start()).say(f"/config DEEPSEEK_API_KEY={NEW_KEY}")
    assert not app.files_holding("7741xkv") and not model.requests
    assert Config(app.variables).variables["DEEPSEEK_API_KEY"][0] == NEW_KEY


async def test_known_secrets_reach_no_prompt_log_or_traceback(app, model):
    await (await app.start()).say(f"is {MODEL_KEY} right?")
    assert MODEL_KEY not in model.prompt() and not app.files_holding(MODEL_KEY)
    error = ValueError(f"https://host/{MODEL_KEY}")
    record = logging.LogRecord("x", logging.ERROR, "", 0, "failed with %s", (MODEL_KEY,), (ValueError, error, None))
    assert Structured(app.assistant.secrets).format(record).count("[secret]") == 2
