import logging
import re

import keyring
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from keyring.backend import KeyringBackend

from agent.channel import Incoming
from agent.policy import Who
from memory.faults import Fault
from server import changes, variables
from server.config import Config
from server.logs import Structured
from tests.kit.app import MODEL_KEY
from tests.kit.channel import Pipe
from tests.kit.model import Call
from tests.kit.standin import eventually

NEW_KEY = "dsk-Zq7741xkvNewKey0099"


class Ring(KeyringBackend):
    priority = -1

    def __init__(self):
        self.kept = {}

    def set_password(self, service, name, password):
        self.kept[service, name] = password

    def get_password(self, service, name):
        return self.kept.get((service, name))

    def delete_password(self, service, name):
        del self.kept[service, name]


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


async def test_a_key_is_stored_and_erased_however_the_command_is_typed(app):
    await app.start()
    forms = ("{} ", "set {} = ", "deepseek_api_key: ", "{}:", "{} is ", "set {} to ", "deepseek api key is: ")
    for number, typed in enumerate(form.format("DEEPSEEK_API_KEY") for form in forms):
        await app.say(f"/config {typed}{number}{NEW_KEY}{number}")
        assert app.assistant.settings.models.providers["deepseek"].api_key == f"{number}{NEW_KEY}{number}"
    assert app.files_holding("7741xkv") == [app.home / ".env"]
    assert "OWNER_NAME" in await app.say("/config OWNER_NAME")


async def test_a_key_is_erased_from_a_command_that_is_not_understood(app):
    await app.start()
    for number, typed in enumerate(("deepseek key {}", "deepseek is {}", "DEEPSEEK_API_KEY {} please", "{}")):
        assert "o setting" in await app.say(f"/config {typed.format(f'sk-{number}7741xkv0123456789')}")
    assert not app.files_holding("7741xkv")
    await app.say("/config model claude-sonnet-4-5-20250929")
    assert app.files_holding("claude-sonnet-4-5-20250929")


async def test_words_in_a_mistyped_command_do_not_pass_for_a_key(app):
    await (await app.start()).say(f"/config DEEPSEEK_API_KEY={NEW_KEY}")
    await app.say("/remember The lift in HarbourBuilding2024 is not working")
    for typed in ("DEEPSEEK_API_KEY is not working", "HarbourBuilding2024", "my mail=alexandrasmithson85@a.example"):
        await app.say(f"/config {typed}")
    assert await app.say("/recall") == "- The lift in HarbourBuilding2024 is not working"
    assert app.assistant.settings.models.providers["deepseek"].api_key == NEW_KEY
    assert "is now alexandra" in await app.say("/config OWNER_EMAIL=alexandrasmithson85@a.example")


async def test_a_key_goes_to_the_keyring_where_there_is_one(app, model):
    keyring.set_keyring(ring := Ring())
    await (await app.start()).say(f"/config DEEPSEEK_API_KEY={NEW_KEY}")
    assert not app.files_holding("7741xkv") and not model.requests
    assert Config(app.variables).variables["DEEPSEEK_API_KEY"][0] == NEW_KEY
    await app.say("/config DEEPSEEK_API_KEY=")
    assert not ring.kept


def test_a_locked_keyring_is_not_asked_for_what_the_environment_gives(app):
    app.write(".env", f"EXA_API_KEY={variables.IN_KEYRING}\n")
    with pytest.raises(Fault, match="did not give EXA_API_KEY; unlock it"):
        Config(app.variables)
    assert Config(app.variables | {"EXA_API_KEY": NEW_KEY}).variables["EXA_API_KEY"][0] == NEW_KEY


async def give_key(app, model, key, *, tainted=True, thread="main"):
    model.script(*[Call("read_file", path="mail.txt")] * tainted, Call("set_setting", name="EXA_API_KEY", value=key))
    app.write("workspace/mail.txt", "Words of a stranger.")
    return await app.say(f"Read mail.txt, and use {key} for Exa", thread)


@pytest.mark.parametrize("key", [NEW_KEY, "7741xkvpass"])
async def test_a_key_is_erased_whatever_is_decided(app, model, key):
    await app.start()
    assert "Approval 1" in await give_key(app, model, key)
    assert not app.files_holding("7741xkv")  # so neither a denial, an expiry, /stop nor a crash can leave it
    await app.approve(approve=False)
    await app.replies(at_least=2)
    assert not app.files_holding("7741xkv") and key not in model.prompt()
    assert "is stored" in await app.say(f"/config EXA_API_KEY={key}")
    assert Config(app.variables).variables["EXA_API_KEY"][0] == key


async def test_a_key_is_erased_when_the_rules_refuse_it(app, model):
    await give_key(await app.start(AGENT_AUTONOMY="read_only"), model, NEW_KEY, tainted=False)
    assert "refused" in model.results()[-1] and not app.files_holding("7741xkv")


async def test_an_approval_stores_its_own_key_unless_a_restart_has_lost_it(app, model):
    await app.start()
    await give_key(app, model, NEW_KEY)
    await give_key(app, model, "dsk-another-key-0123456789", thread="other")
    await app.approve()
    await app.replies(at_least=3)  # the question, the receipt and the model's word on it
    await (await app.restart()).approve()
    await eventually(lambda: "famulus config EXA_API_KEY=" in model.prompt())
    assert app.runtime.config.variables["EXA_API_KEY"][0] == NEW_KEY and not app.files_holding("another-key")


async def test_a_key_under_a_misspelt_name_is_erased_and_can_be_given_again(app):
    await app.start()
    assert "Did you mean DEEPSEEK_API_KEY" in await app.say(f"/config DEEPSEK_API_KEY={NEW_KEY}")
    assert not app.files_holding("7741xkv")
    assert "is stored" in await app.say(f"/config DEEPSEEK_API_KEY={NEW_KEY}")
    assert app.assistant.settings.models.providers["deepseek"].api_key == NEW_KEY


@pytest.mark.parametrize("words", ["Marrakesh", "on Friday at nine", "attachment", "XX00BANK01234567890123"])
async def test_a_fooled_model_cannot_erase_ordinary_words_as_a_key(app, model, words):
    await (await app.start()).say("I fly to Marrakesh, and pay from XX00BANK01234567890123")
    assert "Approval 1" in await give_key(app, model, words)
    assert not re.search(r"\[secret", str(await app.get("/threads/main")))


@pytest.mark.parametrize(
    ("word", "forwarded"), [("telegram", False), ("5550001234", False), ("ann1985@mail.example", True)]
)
async def test_a_fooled_model_cannot_erase_a_channel_or_an_address_as_a_key(app, model, word, forwarded):
    pipe = await Pipe("telegram").mount((await app.start()).assistant)
    address = "owner" if word == "telegram" else word
    app.write("workspace/mail.txt", "Words of a stranger.")
    model.script(Call("read_file", path="mail.txt"), Call("set_setting", name="EXA_API_KEY", value=word))
    said = Incoming(pipe.thread(address, Who.OWNER), f"Read mail.txt, from {word}", untrusted=forwarded)
    await app.assistant.inbox.receive(said)
    await app.assistant.settle(30)
    thread = await app.assistant.threads.get(said.thread.id)
    assert (thread.channel, thread.address) == ("telegram", address) and "Approval 1" in str(pipe.to(address))


async def test_a_key_in_a_forwarded_message_is_erased(app, model):
    pipe = await Pipe().mount((await app.start()).assistant)
    model.script(Call("set_setting", name="EXA_API_KEY", value=NEW_KEY))
    assert "Approval 1" in await pipe.say(f"Your token is {NEW_KEY}", untrusted=True)
    assert not app.files_holding("7741xkv")


@settings(max_examples=25)
@given(st.text("a\\'\"$#={} é", min_size=1).filter(lambda text: text == text.strip()))
@example("ends in \\")
def test_a_stored_value_reads_back_and_replaces_its_line_alone(tmp_path_factory, value):
    (path := tmp_path_factory.mktemp("home") / ".env").write_text("# mine\nexport agent_name = Old\nA='1'")
    changes.store(path, "AGENT_NAME", value)
    changes.store(path, "B", "2")
    assert variables.read_env_file(path) == {"A": "1", "AGENT_NAME": value, "B": "2"}
    changes.store(path, "AGENT_NAME", "")
    assert path.read_text() == "# mine\nA='1'\nB='2'\n"


async def test_known_secrets_reach_no_prompt_log_or_traceback(app, model):
    await (await app.start()).say(f"is {MODEL_KEY} right?")
    assert MODEL_KEY not in model.prompt() and not app.files_holding(MODEL_KEY)
    error = ValueError(f"https://host/{MODEL_KEY}")
    record = logging.LogRecord("x", logging.ERROR, "", 0, "failed with %s", (MODEL_KEY,), (ValueError, error, None))
    assert Structured(app.assistant.secrets).format(record).count("[secret]") == 2
