"""How to start each product against the scripted model, and how to talk to it."""

import json
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
TOKEN = "benchmark-token-0123456789abcdef"


class Famulus:
    def __init__(self, name="famulus", **variables):
        self.name, self.variables = name, variables

    def launch(self, home, port, model_url):
        variables = {
            "FAMULUS_HOME": str(home / "famulus"),
            "FAMULUS_ENV_FILE": "/dev/null",
            "FAMULUS_API_TOKEN": TOKEN,
            "AGENT_MODEL": "openai/scripted",
            "OPENAI_API_KEY": TOKEN,
            "OPENAI_BASE_URL": f"{model_url}/v1",
            "MAX_DAILY_COST": "100000",
        }
        own = {name: value.replace("{model}", model_url) for name, value in self.variables.items()}
        return [sys.executable, str(ROOT / "main.py"), "serve", str(port)], variables | own

    def request(self, thread, text):
        return "/message", {"content": text, "thread_id": thread}, {"Authorization": f"Bearer {TOKEN}"}


class Nanobot:
    """`nanobot-ai[api]==0.3.0`."""

    name = "nanobot"

    def __init__(self, program):
        self.program = program

    def launch(self, home, port, model_url):
        config = {
            "agents": {"defaults": {"model": "scripted", "provider": "custom"}},
            "providers": {"custom": {"apiKey": TOKEN, "apiBase": f"{model_url}/v1"}},
            "api": {"port": port},
        }
        (home / ".nanobot").mkdir()
        (home / ".nanobot/config.json").write_text(json.dumps(config))
        return [self.program, "serve"], {}

    def request(self, thread, text):
        return "/v1/chat/completions", {"messages": [{"role": "user", "content": text}], "session_id": thread}, {}


class Hermes:
    """`hermes-agent[sms]==0.19.0`."""

    name = "hermes"

    def __init__(self, program):
        self.program = program

    def launch(self, home, port, model_url):
        model = {"default": "scripted", "provider": "custom", "base_url": f"{model_url}/v1", "api_key": TOKEN}
        config = {
            "model": {**model, "context_length": 128000},
            "model_catalog": {"enabled": False},
            "security": {"allow_lazy_installs": False, "tirith_enabled": False},
            "gateway": {"api_server": {"max_concurrent_runs": 0}},
        }
        (home / ".hermes").mkdir()
        (home / ".hermes/config.yaml").write_text(json.dumps(config))
        variables = {"API_SERVER_ENABLED": "true", "API_SERVER_KEY": TOKEN, "API_SERVER_PORT": str(port)}
        return [self.program, "gateway", "run"], variables

    def request(self, thread, text):
        headers = {"Authorization": f"Bearer {TOKEN}", "X-Hermes-Session-Id": thread}
        return "/v1/chat/completions", {"messages": [{"role": "user", "content": text}]}, headers
