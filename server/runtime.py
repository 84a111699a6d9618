"""Puts an assistant together from a home and its settings."""

import asyncio
import os
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from agent.assistant import Assistant
from agent.home import Home
from agent.pack import Pack
from memory.discovery import load, submodules
from memory.secrets import Secrets
from memory.section import Section
from server import lock, settings_pack
from server.config import Config
from server.settings import agent_settings, server_settings
from server.storage import encryption_keys, open_database
from server.token import api_token

PACKAGES = {"packs": "tools.packs", "channels": "channels"}  # by their section in config.yaml


class Switch(Section):
    enabled: bool


class Runtime:
    """An open assistant, with the settings that it was built from."""

    def __init__(self, config: Config, assistant: Assistant, *, channels: bool) -> None:
        self.config = config
        self.server = server_settings(config)
        self.assistant = assistant
        self._sections = ("packs", "channels") if channels else ("packs",)
        self._built: dict[str, Any] = {}  # each mounted pack's settings
        self._applying = asyncio.Lock()

    @property
    def token(self) -> str:
        token = api_token(self.config, self.assistant.home)
        if token != self._built.get("@token"):
            self._built["@token"] = token
            self.assistant.secrets.learn([token])
        return token

    def check(self, config: Config) -> dict[str, tuple[ModuleType, tuple[Section, ...] | None]]:
        """Raises a Fault for the first wrong setting. Returns each pack's module and settings; None if it is off."""
        server_settings(config)
        agent_settings(config)
        encryption_keys(config)
        wanted: dict[str, tuple[ModuleType, tuple[Section, ...] | None]] = {}
        for section in self._sections:
            for name, module in submodules(PACKAGES[section]).items():
                if not hasattr(module, "build"):
                    continue
                switched = (section, name, "enabled") in config.settings
                if switched and not config.section(Switch, section, name).enabled:
                    wanted[name] = module, None
                else:
                    model = getattr(module, "Settings", None)
                    wanted[name] = module, ((config.section(model, section, name),) if model else ())
        return wanted

    async def reload(self) -> None:
        await self.apply(await asyncio.to_thread(Config, self.config.environment))

    async def apply(self, config: Config) -> None:
        """Takes up new settings with no restart. Only the packs whose settings changed are built again."""
        async with self._applying:
            wanted, assistant = self.check(config), self.assistant
            assistant.secrets.learn(config.secrets())
            self.config, self.server, assistant.settings = config, server_settings(config), agent_settings(config)
            assistant.recall.configure(assistant.settings.recall, assistant.settings.owner.timezone)
            for name, (module, settings) in wanted.items():
                if name not in self._built or self._built[name] != settings:
                    pack: Pack | None = None if settings is None else module.build(assistant, *settings)
                    await assistant.mount(name, pack)
                    self._built[name] = settings


@asynccontextmanager
async def open_runtime(
    config: Config, secrets: Secrets | None = None, *, channels: bool = True
) -> AsyncIterator[Runtime]:
    """Takes the home's lock and opens everything. Nothing listens or recovers until `assistant.serve()`."""
    url, secrets = server_settings(config).database_url, secrets or Secrets()
    agent_settings(config)
    cluster = await load("server.cluster.joining") if url else None
    async with AsyncExitStack() as stack:
        stack.enter_context(lock.hold(config.home))
        database = await open_database(config)
        stack.push_async_callback(database.close)
        encrypted = bool(encryption_keys(config).database_key)
        home = cluster.SharedHome(config.home, database) if cluster else Home(config.home, encrypted=encrypted)
        if cluster:  # the other machines' settings come first
            await home.sync()
            config = Config(config.environment)
        assistant = Assistant(agent_settings(config), database, home, secrets)
        stack.push_async_callback(assistant.close)
        runtime = Runtime(config, assistant, channels=channels)
        await runtime.apply(config)
        await assistant.mount("settings", settings_pack.build(runtime))
        secrets.learn([runtime.token])
        if cluster:
            await home.sync()  # a token that was made just now must be the next machine's too
            await stack.enter_async_context(cluster.joined(assistant, url, runtime.reload))
        try:
            yield runtime
        finally:
            await assistant.stop(assistant.settings.limits.stop_seconds)


@asynccontextmanager
async def open_assistant(
    home: str | Path | None = None, *, variables: Mapping[str, str] | None = None, channels: bool = False
) -> AsyncIterator[Assistant]:
    """The Python API. `variables` stands in for the environment; `channels` starts Telegram, email and SMS too."""
    environment = dict(os.environ if variables is None else variables)
    if home:
        environment["FAMULUS_HOME"] = str(home)
    async with open_runtime(Config(environment), channels=channels) as runtime:
        await runtime.assistant.serve()
        yield runtime.assistant
