import re

import pytest

from channels.telegram.settings import Settings as Telegram
from server.checks import examine
from server.config import Config
from server.review import Review
from server.spelling import misspellings
from tests.kit.services import Service


def faults(famulus):
    return "\n".join(f"{each.state} {each.detail}" for each in Review(famulus.variables).findings())


@pytest.mark.slow
async def test_every_fault_is_named_and_the_other_checks_still_run(process):
    process.write(".env", "MAX_STEPS=many\nAGENT_AUTONOMY=wild\nTELEGRAM_BOT_TOKEN=half\nOWNER_EMIAL=a@example.org\n")
    process.write("config.yaml", "owner:\n  nmae: Ada\nlimits:\n  tool_seconds: soon\n")
    process.write("approvals.yaml", "run_shell: perhaps\n")
    process.write("famulus.db", "This is no database." * 100)

    status, output, errors = await process.run("doctor")

    assert status == 1 and errors == "Faults to fix: 7.\n", output
    for cause in ("MAX_STEPS", "AGENT_AUTONOMY", "TELEGRAM_BOT_TOKEN", "owner.name", "tool_seconds", "approvals.yaml"):
        assert re.search(f"fail .*{cause}", output)
    assert "fail  database" in output and "ok    openai/agent" in output and "did you mean OWNER_EMAIL" in output


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".env", "OPENAI_BASE_URL http://localhost:1/v1\n"),
        (".env", "OPENAI_BASE_URL=localhost:1/v1\n"),
        ("config.yaml", "models: {providers: {openai: {base_url: http://localhost:1\n"),
        ("config.yaml", "models: {providers: {openai: {base_ulr: 'http://localhost:1'}}}\n"),
    ],
)
def test_a_key_is_not_tried_where_its_address_may_be_lost(app, file, text):
    del app.variables["OPENAI_BASE_URL"]
    app.write(file, text)
    assert Review(app.variables).unchecked == ["models"]


def test_a_key_that_others_can_read_is_a_fault(app):
    (shared := app.folder / "shared.env").write_text("E2B_API_KEY=0123456789\n")
    app.variables["FAMULUS_ENV_FILE"] = str(shared)
    shared.chmod(0o644)
    assert f"fail {shared} holds a key and is not private; run `chmod 600" in faults(app)
    shared.chmod(0o600)
    assert "fail" not in faults(app)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("TELEGRAM_BOT_TOEKN", "TELEGRAM_BOT_TOKEN"),
        ("TELEGRAM_TOKEN", "TELEGRAM_BOT_TOKEN"),
        ("ANTROPIC_API_KEY", "ANTHROPIC_API_KEY"),
        ("OPEN_ROUTER_API_KEY", "OPENROUTER_API_KEY"),
        ("ONWER_EMAIL", "OWNER_EMAIL"),
        ("FAMULUS_OWNER_PHONE", "OWNER_PHONE"),
    ],
)
def test_a_misspelt_variable_gets_a_suggestion(app, typed, meant):
    app.write(".env", f"{typed}=x\n")
    assert f"did you mean {meant}?" in faults(app)


def test_a_misspelt_choice_gets_a_suggestion(app):
    app.write(".env", "LLM_PROVIDER=antropic\nOWNER_PREFERRED_CHANNEL=Telgram\n")
    assert "did you mean anthropic?" in (found := faults(app)) and "did you mean telegram?" in found


async def test_a_channel_that_is_half_set_up_is_worth_a_look(app):
    await app.start(SENDBLUE_API_KEY="key-0123456789")
    found = {finding.name: finding for finding in await examine(app.runtime, lambda name: name in ("sms", "email"))}
    assert (found["sms"].state, found["email"].state) == ("warn", "off") and "SENDBLUE_API_SECRET" in found[
        "sms"
    ].detail


async def test_apps_that_are_not_connected_yet_are_no_fault(app):
    async with Service() as composio:
        composio.routes["GET /api/v3.1/connected_accounts"] = {"items": []}
        await app.start(COMPOSIO_API_KEY="key-0123456789", COMPOSIO_BASE_URL=composio.url)
        found = await examine(app.runtime, lambda name: name in ("calendar", "mailbox"))
    assert [(each.state, "not connected" in each.detail) for each in found] == [("ok", True)] * 2


def test_another_assistants_variable_is_told_what_takes_its_place(app):
    app.variables["ENV"] = "~/.shrc"
    assert "is not read" not in faults(app)
    app.write(".env", "DATABASE_PATH=state.db\n")
    assert re.search(r"warn DATABASE_PATH in \S+ is not read: use FAMULUS_HOME", faults(app))


def test_a_file_in_the_working_folder_is_said_not_to_be_read(app, monkeypatch):
    monkeypatch.chdir(app.folder)
    (app.folder / ".env").write_text("OWNER_NAME=Ada\nOTHER_PROGRAM=1\nEXA_API_KEY=0123456789\n")
    assert "sets EXA_API_KEY, but is not read" in faults(app)
    app.variables["FAMULUS_ENV_FILE"] = ".env"
    assert "is not read" not in faults(app)


def test_other_programs_variables_raise_no_alarm(app):
    others = """SFTP_HOST SNMP_PORT LDAP_HOST HTTP_PORT MAIL_PASSWORD GMAIL_ADDRESS GITLAB_TOKEN GITHUB_REF GITHUB_ACTOR
    XAI_API_KEY GROQ_API_KEY GEMINI_API_KEY OPENAI_ORG_ID OLLAMA_HOST LOGNAME DATABASE_URL SSH_AGENT_PID AGENT_HOME
    USER_NAME PWD OLDPWD EDITOR PORT HOST DEVOPS_AGENT_AUTONOMY MINE_TOKEN"""
    app.write(".env", "".join(f"{name}=supervised\n" for name in others.split()))
    assert misspellings(Config(app.variables)) == []


@pytest.mark.parametrize("text", ["allowed_chat_ids: 0, -5", "allowed_chat_ids: [0, -5]"])
def test_lists_and_zeros_work_either_way(app, text):
    app.write("config.yaml", f"channels: \n  telegram:\n    {text}\nrecall:\n  automatic_chars: 0\n")
    app.write(".env", "SPENDING_AUTO_APPROVE_LIMIT=0\nOBJECTIVE_RETRIES=0\n")
    config = Config(app.variables)
    assert config.section(Telegram, "channels", "telegram").allowed_chat_ids == (0, -5)
    assert config.tree("recall")["automatic_chars"] == config.tree("packs", "jobs")["retries"] == "0"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("owner:\n\tname: Ada\n", "line 2 .* spaces, not tabs"),
        ("```yaml\nowner:\n  name: Ada\n```\n", "line 1 .* remove the ```"),
        ("owner:\n  name: Ada\nowner:\n  phone: 1\n", "line 3 .*owner is there twice.* merge the two"),
        ("owner:\n\xa0\xa0name:\xa0Ada\n", "^ok"),
    ],
)
def test_yaml_as_people_paste_it(app, text, fault):
    app.write("config.yaml", text)
    assert re.search(fault, faults(app))
