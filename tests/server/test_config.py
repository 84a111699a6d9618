import pytest

from memory.faults import Fault
from server.config import Config
from server.settings import agent_settings, server_settings


@pytest.fixture
def load(tmp_path):
    def load(yaml="", env_file="", project="", **variables):
        for name, text in (("config.yaml", yaml), (".env", env_file), ("project.env", project)):
            (tmp_path / name).write_bytes(text.encode())
        config = Config({"FAMULUS_HOME": str(tmp_path), "FAMULUS_ENV_FILE": str(tmp_path / "project.env"), **variables})
        server_settings(config)
        return agent_settings(config)

    return load


def test_each_source_outranks_the_next(load):
    sources = {"OWNER_NAME": "1", "env_file": "OWNER_NAME=2", "project": "OWNER_NAME=3", "yaml": "owner: {name: 4}"}
    assert [load(**dict(list(sources.items())[n:])).owner.name for n in range(5)] == ["1", "2", "3", "4", ""]


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("$HOME/a b, ${HOME}/c", "/home/me/a b, /home/me/c"),
        ('"${EARLIER} too"', "this too"),
        ("'${HOME}'", "${HOME}"),
        ("pa$EARLIER$HOMELY${UNSET}", "pa$EARLIER$HOMELY${UNSET}"),
    ],
)
def test_an_env_file_may_refer_to_other_variables(load, line, value):
    assert load(env_file=f"EARLIER=this\nOWNER_NAME={line}", HOME="/home/me").owner.name == value


def test_settings_work_as_people_type_them(load):
    settings = load(
        "\ufeffowner:\r\n  phone: +15550100\r\n  name: no\r\nmodels:\r\n  dump_requests: Yes\r\nlimits:\r\n",
        '\ufeffexport OWNER_EMAIL = "Me <Me@Example.ORG>" # mine\r\nowner_timezone=“america/new york”\r\n',
        AGENT_AUTONOMY=" Read-Only ",
        MAX_DAILY_COST='"$2.50"',
        APPROVAL_TIMEOUTS="execute = 5,",
    )
    owner = settings.owner
    assert (owner.phone, owner.name, owner.email, owner.timezone.key) == (
        "+15550100",
        "no",
        "me@example.org",
        "America/New_York",
    )
    assert (settings.permissions.autonomy, settings.spending.max_daily_cost) == ("read_only", 2.5)
    assert settings.models.dump_requests and settings.permissions.approval_timeouts == {"EXECUTE": 5}


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"yaml": "owner:\n  name: [unclosed\n"}, r"config.yaml, line 2 is not valid YAML"),
        ({"yaml": "owner:\n\tname: x\n"}, r"config.yaml, line 2 is not valid YAML"),
        ({"yaml": "\nowner:\n  nmae: x\n"}, r"config.yaml, line 3: .* did you mean owner.name\?"),
        ({"yaml": "agent:\n  autonomy: autonomous\n"}, r"line 2: .* did you mean permissions.autonomy\?"),
        ({"yaml": "OWNER_NAME: Ada\n"}, r"line 1: .* did you mean owner.name\?"),
        ({"yaml": "owner: me\n"}, r"line 1: owner is a section"),
        ({"yaml": "limits:\n  steps: many\n"}, r"limits.steps in .*config.yaml, line 2 is wrong \('many'\): .*integer"),
        ({"MAX_DAILY_COST": "lots"}, r"MAX_DAILY_COST in the environment is wrong"),
        ({"env_file": "OWNER_TIMEZONE=Mars/Olympus"}, r"OWNER_TIMEZONE in .*\.env is wrong .*Europe/Lisbon"),
        ({"env_file": "A=1\n\nB='open\n"}, r"\.env, line 3 should look like NAME=value"),
        ({"OWNER_EMAIL": "a@example.org, b@example.org"}, r"OWNER_EMAIL .* should be one address"),
        ({"AGENT_AUTONOMY": "wild"}, r"'read_only', 'supervised' or 'autonomous'"),
        ({"OPENAI_BASE_URL": "localhost:1"}, r"OPENAI_BASE_URL .* starts with http"),
        ({"FAMULUS_API_TOKEN": "short"}, r"FAMULUS_API_TOKEN in the environment is wrong: it should be at least 16"),
    ],
)
def test_a_wrong_setting_is_named_with_its_place_and_its_fix(load, given, said):
    with pytest.raises(Fault, match=said):
        load(**given)
