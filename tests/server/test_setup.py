import asyncio
import io
import json
import random
import re
from pathlib import Path
from string import ascii_letters, digits
from unittest.mock import AsyncMock

import pexpect
import pytest
from prompt_toolkit import PromptSession

from memory.faults import Fault
from server import cli, setup
from server.client import connect
from server.config import Config
from server.setup import answers, keys
from server.setup.interview import Interview
from server.setup.model import ROLES
from server.setup.sections import SECTIONS
from tests.kit import agentmail, sendblue, telegram
from tests.kit.app import MODEL_KEY
from tests.kit.model import Status
from tests.kit.services import Answers, Service
from tests.kit.terminal import CTRL_C, CTRL_D, spawn

STRAY = "sk-ant-api03-Zq81xTpLm0vB7nKd"
APPS_KEY = "ak_Hw27mRb04kVz91tQ"


async def in_a_terminal(famulus, arguments, *steps):
    """Each step is what to wait for, and what to type then. Returns the exit status and all that was shown."""

    def drive():
        with spawn(famulus, *arguments) as terminal:
            terminal.logfile_read, terminal.delaybeforesend = (screen := io.StringIO()), None
            for shown, typed in steps:
                terminal.expect(f"{shown}.*?\x1b\\[\\?25h")  # the cursor is back, so the prompt is listening
                terminal.send(typed if typed in (CTRL_C, CTRL_D) else f"{typed}\r")
                terminal.expect_exact("\x1b[?2004l")  # and now it has ended
            terminal.expect(pexpect.EOF)
        return terminal.exitstatus, screen.getvalue()

    return await asyncio.to_thread(drive)


def stored(famulus):
    variables = Config(famulus.variables).variables
    return {name: value for name, (value, origin) in variables.items() if origin.endswith(".env")}


@pytest.mark.slow
async def test_a_first_run_ends_in_a_working_chat(process, model, tmp_path):
    for name in list(process.variables):
        if name.startswith(("OWNER_", "OPENAI_")) or (name.endswith("_MODEL") and name != "EMBEDDING_MODEL"):
            del process.variables[name]
    (vault := tmp_path / "my notes").mkdir()
    (vault / "boat.md").write_text("The boat is called Heron.")
    details = {"OWNER_NAME": "Ada", "OWNER_TIMEZONE": "Europe/Lisbon", "OWNER_EMAIL": "?", "MAX_DAILY_COST": "9"}
    model.script(Status(401), "Ready", json.dumps({"details": details}), "It gives me an inbox.", "Hello there")
    async with telegram.Telegram() as bot, agentmail.AgentMail() as mail, Service() as composio:
        composio.routes["GET /api/v3.1/connected_accounts"] = Answers([401, {"items": []}])
        process.variables |= {"TELEGRAM_API_URL": bot.url, "AGENTMAIL_API_URL": mail.url}
        process.variables["COMPOSIO_BASE_URL"] = composio.url
        status, screen = await in_a_terminal(
            process,
            [],
            ("Which one", "12"),
            ("Pick a number.*Which one", "other"),
            ("Its address", f"{model.url}/v1"),
            ("The model's name", "agent"),
            ("Its key", "sk-mistyped-0123456789"),
            ("refused the key.*Its address", ""),
            ("The model's name", ""),
            ("Its key", MODEL_KEY),
            ("it answers.*Your name", f"I am Ada and here is my key {STRAY}"),
            ("looks like a key.*Your name", "I'm Ada, from Lisbon"),
            ("Your time zone: Europe/Lisbon.*Your email", "ada.example.org"),
            ("looks like name@.*Your email", "Ada@Example.org"),
            ("My name", ""),
            ("Which one", "2"),
            ("Telegram.*Set it up now", "y"),
            ("Bot token", "not-a-token"),
            ("the whole token.*Bot token", telegram.TOKEN),
            ("@test_bot.*Set it up now", "what does AgentMail do?"),
            ("It gives me an inbox.*Set it up now", "yes"),
            ("AgentMail key", STRAY),
            ("another service's key.*AgentMail key", agentmail.KEY),
            (f"{agentmail.INBOX}.*Set it up now", ""),
            ("Composio.*Set it up now", "y"),
            ("Composio key", "ak_mistyped0123456789"),
            ("401.*Composio key", f"COMPOSIO_API_KEY={APPS_KEY}"),
            ("no app yet.*File or folder", f"'{vault}'"),
            ("✓.*Another", ""),
            ("A report", "y"),
            ("One idea", ""),
            ("All set, Ada.*›", "what is the boat called"),
            ("Hello there.*›", CTRL_D),
        )
    assert status == 0 and "PAIRING CODE" in screen and "Heron" in model.prompt()
    assert re.search(r"Web console: http://127.0.0.1:\d+/#code\.\S{32}", screen)
    assert stored(process) == {
        "LLM_PROVIDER": "openai",
        "OPENAI_BASE_URL": f"{model.url}/v1",
        "AGENT_MODEL": "openai/agent",
        "OPENAI_API_KEY": MODEL_KEY,
        "OWNER_NAME": "Ada",
        "OWNER_EMAIL": "ada@example.org",
        "OWNER_TIMEZONE": "Europe/Lisbon",
        "AGENT_PROFILE": "sardonic",
        "TELEGRAM_BOT_TOKEN": telegram.TOKEN,
        "AGENTMAIL_API_KEY": agentmail.KEY,
        "COMPOSIO_API_KEY": APPS_KEY,
        "DAILY_STATS_REPORT": "true",
    }
    assert not any(key in screen for key in (MODEL_KEY, telegram.TOKEN, agentmail.KEY))
    assert not any(key in json.dumps(model.requests) for key in (STRAY, MODEL_KEY, telegram.TOKEN, agentmail.KEY))
    assert not process.files_holding(STRAY) and not process.files_holding("mistyped")


async def test_each_named_provider_can_be_chosen(app, model, monkeypatch, capsys):
    """Anthropic differs only in its wire format, which the tests of the models cover."""
    for name in ("OPENAI_API_KEY", *ROLES):
        del app.variables[name]
    hosted = ("openai", "openrouter", "deepseek", "kilo")
    await app.start(**{f"{name.upper()}_BASE_URL": f"{model.url}/v1" for name in hosted})
    async with connect(Config(app.variables)) as client:
        for name in (*hosted, "ollama", "lmstudio"):
            given = f"key-of-{name}" if name in hosted else model.url
            typed = ["no", name, given]  # no, do not keep the model that is set
            monkeypatch.setattr(PromptSession, "prompt_async", AsyncMock(side_effect=typed))
            await SECTIONS["model"](Interview(Config(app.variables), client))
            assert re.search(rf"Which one.*✓ {name}/\S+: it answers", capsys.readouterr().out, re.DOTALL)
            assert str(app.assistant.models.chain("agent")[0]).startswith(f"{name}/")
            assert name not in hosted or model.headers["Authorization"] == f"Bearer {given}"


async def test_the_model_finds_the_zone_of_a_town(app, model, monkeypatch):
    model["fast"].script(json.dumps({"details": {"OWNER_TIMEZONE": "America/Los_Angeles"}}))
    monkeypatch.setattr(PromptSession, "prompt_async", AsyncMock(side_effect=["skip", "San Francisco"]))
    async with connect(Config((await app.start(OWNER_TIMEZONE="")).variables)) as client:
        (interview := Interview(Config(app.variables), client)).guided = True
        await SECTIONS["owner"](interview)
    assert stored(app) == {"OWNER_TIMEZONE": "America/Los_Angeles"}


async def test_a_section_beside_a_server_survives_ctrl_c(app):
    key, secret = sendblue.KEYS.values()
    async with sendblue.Sendblue() as line:
        await app.start(SENDBLUE_API_URL=line.url)
        begun = [("Set it up now", "y"), ("phone number", "+1 (202) 555-0111"), ("Sendblue key", key)]
        status, screen = await in_a_terminal(app, ["init", "sms"], *begun, ("Sendblue secret", CTRL_C))
        assert status == 130 and "is saved" in screen and "Traceback" not in screen
        status, _ = await in_a_terminal(
            app,
            ["init", "sms"],
            ("Check or change it", "y"),
            ("Enter keeps it", ""),
            ("Sendblue secret", secret),
            ("line's number", sendblue.LINE),
            (f"hears \\{sendblue.OWNER}.*›", CTRL_D),
        )
        assert status == 0 and (await app.get("/health"))["channels"] == {"sms": "ok"}


async def test_a_key_that_fails_its_check_does_not_replace_a_good_one(app, model):
    app.write(".env", f"OPENAI_API_KEY={app.variables.pop('OPENAI_API_KEY')}\n")
    await app.start()
    model.default = Status(401)
    findings = await app.post("/setup/settings", values={"OPENAI_API_KEY": "sk-wrong-0123456789"}, check="models")
    assert findings[0]["state"] == "fail" and stored(app) == {"OPENAI_API_KEY": MODEL_KEY}
    assert app.assistant.settings.models.providers["openai"].api_key == MODEL_KEY
    for values in ({"OWNER_NAME": "Other"}, {"FAMULUS_PORT": "1"}, {"AGENT_NAME": "a\nb"}, {"MAX_STEPS": "many"}):
        assert (await app.http.post("/setup/settings", json={"values": values})).status_code == 422


async def test_a_variable_that_another_setting_falls_back_on_keeps_its_name(app):
    await app.start()
    await app.post("/setup/settings", values={"OWNER_EMAIL": "owner@example.org", "IMAP_PORT": "143"})
    assert stored(app) == {"OWNER_EMAIL": "owner@example.org", "IMAP_PORT": "143"}


async def test_set_up_is_due_until_the_owner_is_known_or_has_been_asked(app):
    assert setup.is_due(Config(app.variables))
    assert not setup.is_due(Config(app.variables | {"OWNER_EMAIL": "owner@example.org"}))
    app.write(setup.FINISHED, "")
    assert not setup.is_due(Config(app.variables))
    assert tuple(SECTIONS) == cli.SECTIONS


def test_a_key_is_no_answer_to_an_open_question():
    draw, word = random.Random(0).choices, f"{ascii_letters}{digits}_-"
    for start, letters, length in [
        ("sk-", word, 20),
        ("", "0123456789abcdef", 32),
        ("12345678:", word, 35),
        ("ak_", word, 20),
    ] * 100:
        key = start + "".join(draw(letters, k=length))
        assert key not in keys.without_keys(f"is this one, {key}?")
        for parse in (answers.name, answers.email, answers.model_name, answers.address):
            with pytest.raises(Fault):
                parse(key)


def test_answers_as_people_type_them():
    assert not keys.holds_key("I'm Anne-Marie, annemarie.vandenberg1984@example.org, +12025550123, America/Argentina")
    assert [answers.zone(text) for text in ("new york", "utc", "EUROPE/LISBON")] == [
        "America/New_York",
        "UTC",
        "Europe/Lisbon",
    ]
    assert (answers.zone("pacific"), answers.zone("São Paulo")) == ("US/Pacific", "America/Sao_Paulo")
    for parse, text in [(answers.zone, "EST"), (answers.zone, "GMT+2"), (answers.name, "why do you ask")]:
        with pytest.raises(Fault):
            parse(text)
    assert answers.model_name("claude-sonnet-4-5-20250929") and answers.path("~") == str(Path.home())
