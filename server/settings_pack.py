"""Lets the owner read and change settings by asking. It lives on this floor because only this floor reads them."""

import asyncio
import re
from dataclasses import replace
from typing import TYPE_CHECKING

from agent.command import command
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.questions import fenced
from agent.redaction import redact
from agent.tool import Arguments
from memory.secrets import MASK
from server import changes, variables
from server.config import Config
from tools import Context, Fault, Result, Risk, tool

if TYPE_CHECKING:
    from server.runtime import Runtime

# What the model may change unasked in a clean turn. Any other setting could move data, money or authority.
HARMLESS = re.compile(r"OWNER_(NAME|TIMEZONE|PREFERRED_CHANNEL)|AGENT_(NAME|PROFILE)|FAMULUS_VERBOSE|QUIET_HOURS_\w+")
KEY_SHAPED = re.compile(r"(?=\D*\d)\S{20,}")
AT_START_ONLY = (
    "FAMULUS_HOST",
    "FAMULUS_PORT",
    "FAMULUS_DATABASE_URL",
    "DB_ENCRYPTION_KEY",
    "BACKUP_ENCRYPTION_KEY",
    "LOG_LEVEL",
)


def build(runtime: "Runtime") -> Pack:
    assistant, changing = runtime.assistant, asyncio.Lock()

    def checked(name: str, value: str) -> str:
        config = runtime.config
        name = changes.variable_named(config, name)
        if name in AT_START_ONLY:
            raise Fault(f"{name} is read only at the start; put it in {config.home / '.env'} and restart.")
        if config.variables.get(name, ("", ""))[1] == variables.ENVIRONMENT:
            raise Fault(f"{name} is set in the environment, which wins over what I can store; change it there.")
        if MASK in value or "\n" in value:
            raise Fault("That value is not usable; send it again, on one line.")
        runtime.check(Config({**config.environment, name: value}))
        return name

    async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        value = arguments["value"].strip()
        spoken = any(value and value in event.text for event in context.seen if event.kind in ("message", "command"))
        try:
            name = await asyncio.to_thread(checked, arguments["name"], value)
        except Fault:
            # A key that was refused is still a key, but a fooled model must not erase other words by calling them one.
            key = spoken and (not context.tainted or KEY_SHAPED.fullmatch(value))
            if key and variables.SECRET_NAME.search(arguments["name"].strip()):
                await redact(assistant, value)
            raise
        # A key that the owner typed in this clean conversation is their own doing, as is a typed command.
        plain = HARMLESS.fullmatch(name) or context.turn is None or (spoken and variables.SECRET_NAME.search(name))
        return stakes if plain else replace(stakes, question=f"{name} affects where data goes or what I may do")

    @tool(risk=Risk.READ, trusted=True, reach=Who.OWNER)
    async def show_settings(search: str = "") -> str:
        """List the settings whose line holds `search`, with their variables' names. Secrets are masked."""
        return runtime.config.listing(search) or "No setting matches."

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER, assess=weigh)
    async def set_setting(name: str, value: str) -> Result:
        """Change a setting or store a key, at once. `name` is a variable such as OWNER_TIMEZONE; "" resets it."""
        name, value = changes.variable_named(runtime.config, name), value.strip()
        async with changing:
            await assistant.home.sync()
            shared = bool(runtime.server.database_url)
            await asyncio.to_thread(changes.store, runtime.config.home, name, value, shared=shared)
            await assistant.home.sync()
            await runtime.reload()
        if value and variables.SECRET_NAME.search(name):
            await redact(assistant, value)
            receipt = f"{name} is stored, and erased from my log. Delete your own copy of the message too."
        else:
            receipt = f"{name} is now {value}." if value else f"{name} is back to its default."
        return Result(receipt, receipt=receipt)

    @command("config", "Chat", usage="[all | WORD | NAME=VALUE]")
    async def config(context: Context, argument: str) -> Result | str:
        """Show the settings, with secrets masked, or change one without a model."""
        if change := re.fullmatch(r"([\w.]+)\s*=\s*(.*)", argument, re.DOTALL):
            return await assistant.executor.run("set_setting", {"name": change[1], "value": change[2]}, context)
        shown = runtime.config.listing("" if argument.lower() == "all" else argument, everything=bool(argument))
        hint = "" if argument else "\nEverything else is at its default; `/config all` shows it."
        return fenced(shown) + hint if shown else f"No setting matches.{hint}" if argument else hint.strip()

    return Pack("settings", "change settings, store keys", tools=[show_settings, set_setting], commands=[config])
