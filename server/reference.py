"""The manual's tool reference, made from the registry of a scratch home in which every pack is set up."""

import logging
import os
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType

from agent.pack import Pack
from agent.tool import Tool
from memory.discovery import submodules
from memory.faults import Fault
from server.config import Config, is_secret
from server.runtime import PACKAGES, Runtime, open_runtime

logger = logging.getLogger(__name__)
OWNER = {"OWNER_EMAIL": "owner@example.invalid", "OWNER_PHONE": "+12025550100"}
# Each empty setting takes the first of these that it accepts. Nothing is started, so none is ever used.
PLACEHOLDERS = ("placeholder", "1", "https://example.invalid", *OWNER.values(), f"123456789:{'x' * 35}")
PROGRAMS = ("bwrap", "railway")  # that packs look for; empty files pass for them, so every machine gives the same page
INTRODUCTION = Path(__file__).with_name("reference.md")


async def reference() -> str:
    with tempfile.TemporaryDirectory() as home:
        variables = {"FAMULUS_HOME": home, "FAMULUS_ENV_FILE": os.devnull, "PATH": home}
        config = Config(variables | OWNER | {"PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring"})
        async with open_runtime(config) as runtime:
            plain = dict(runtime.assistant.registry.packs)
            full, outside = dict(plain), set()
            for program in PROGRAMS:
                Path(home, program).touch(mode=0o700)  # noqa: ASYNC240
            for section, package in PACKAGES.items():
                for name, module in submodules(package).items():
                    if hasattr(module, "Settings") and hasattr(module, "build"):
                        outside |= {name} if _names_a_service(config, section, name) else set()
                        full[name] = _set_up(runtime, module, section, name)
    parts = [INTRODUCTION.read_text(encoding="utf-8").strip()]
    for name, pack in sorted(full.items()):
        if pack.missing:
            logger.warning("Tools of %s may be left out. %s", name, pack.missing)
        if pack.tools:
            parts += _section(pack, plain[name].missing if name in plain else "", outside=name in outside)
    return "\n\n".join(parts)


def _names_a_service(config: Config, *path: str) -> bool:
    settings = ((key, setting) for key, setting in config.settings.items() if key[:2] == path)
    return any(key[-1].endswith(("url", "program")) or is_secret(key, setting) for key, setting in settings)


def _set_up(runtime: Runtime, module: ModuleType, *path: str) -> Pack:
    config = runtime.config
    for key, setting in list(config.settings.items()):
        for value in (*PLACEHOLDERS, "") if key[:2] == path and setting.value == "" else ():
            config.settings[key] = replace(setting, value=value)
            try:
                config.section(module.Settings, *path)
            except Fault:
                continue
            break
    pack: Pack = module.build(runtime.assistant, config.section(module.Settings, *path))
    return pack


def _section(pack: Pack, missing: str, *, outside: bool) -> Iterator[str]:
    yield f"## {pack.name}"
    notes = [missing, "**Its outside service was tried only against a stand-in.**" if outside else ""]
    if any(notes):
        yield " ".join(filter(None, notes))
    yield "\n".join(["| Tool | Risk | Does |", "|---|---|---|", *map(_row, pack.tools)])


def _row(tool: Tool) -> str:
    parameters = tool.schema["function"]["parameters"]
    required = parameters.get("required", ())
    arguments = ", ".join(name if name in required else f"[{name}]" for name in parameters.get("properties", ()))
    marks = {"checked": tool.assess, "paid": tool.cost, "core": tool.core}
    risk = ", ".join([f"`{tool.risk}`", *(mark for mark, holds in marks.items() if holds)])
    does = " ".join(tool.description.split()).replace("|", "\\|")
    return f"| `{tool.name}({arguments})` | {risk} | {does} |"
