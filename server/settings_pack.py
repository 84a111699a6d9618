"""Lets the owner read and change settings by asking. It lives on this floor because only this floor reads them."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from agent.command import command
from agent.pack import Pack
from agent.policy import Stakes, Who
from agent.questions import fenced
from agent.redaction import redact
from agent.tool import Arguments
from memory.secrets import ANY_MASK
from server import changes, variables
from server.config import Config
from server.given_keys import WORD_WITH_DIGIT, GivenKeys
from tools import Context, Fault, Result, Risk, tool

if TYPE_CHECKING:
    from server.runtime import Runtime

# What the model may change unasked in a clean turn. Any other setting could move data, money or authority.
HARMLESS = re.compile(r"OWNER_(NAME|TIMEZONE|PREFERRED_CHANNEL)|AGENT_(NAME|PROFILE)|FAMULUS_VERBOSE|QUIET_HOURS_\w+")
# Also `set NAME to VALUE`, `NAME is VALUE`, `NAME: VALUE` and `NAME VALUE`, which are no searches.
CHANGE = re.compile(
    r"(?:set\s+)?((?:\w+|[a-z]+(?: [a-z]+){1,5}?)(?=\s*=|\s+(?:is|to):?\s)|[a-z0-9]+[_.][\w.]+)"
    r"(?:\s*=|\s+(?:is|to)\b:?(?=\s+\S)|(?::|:?\s)(?=\s*(?!(?:is|to)$)\S+$))\s*(.*)",
    re.S | re.I,
)
KEY_LIKE = re.compile(r"(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[a-z])[\w-]*?[^\W_]{16}[\w-]*+(?!@)", re.I)
HOW = "`/config NAME=VALUE` changes one, and `/config all` lists the names."


def build(runtime: "Runtime") -> Pack:
    assistant, keys = runtime.assistant, GivenKeys(runtime.assistant)

    def check(name: str, value: str) -> None:
        config = runtime.config
        name = changes.changeable(config, name, value)
        if ANY_MASK.search(value):
            raise Fault(f"That key was erased, and I cannot get it back; store it with `famulus config {name}=…`.")
        runtime.check(Config({**config.environment, name: value}))

    async def weigh(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        name, value = arguments["name"].strip(), arguments["value"].strip()
        with suppress(Fault):  # a key is a key under a misspelt name too
            name = changes.variable_named(runtime.config, name)
        is_key = bool(variables.SECRET_NAME.search(name))
        spoken = is_key and await keys.erase(value, context)
        await asyncio.to_thread(check, name, keys.unmasked(value) if is_key else value)
        # A key that the owner typed in this clean conversation is their own doing, as is a typed command.
        plain = HARMLESS.fullmatch(name) or context.turn is None or spoken
        return stakes if plain else replace(stakes, question=f"{name} affects where data goes or what I may do")

    @tool(risk=Risk.READ, trusted=True, reach=Who.OWNER)
    async def show_settings(search: str = "") -> str:
        """List the settings whose line holds `search`, with their variables' names. Secrets are masked."""
        return runtime.config.listing(search) or "No setting matches."

    @tool(risk=Risk.WRITE_LOW, trusted=True, lasting=True, idempotent=True, reach=Who.OWNER, assess=weigh)
    async def set_setting(name: str, value: str) -> Result:
        """Change a setting or store a key, at once. `name` is a variable such as OWNER_TIMEZONE; "" resets it."""
        name, value = changes.variable_named(runtime.config, name), keys.unmasked(value.strip())
        await changes.take_up(runtime, {name: value})
        if value and variables.SECRET_NAME.search(name):
            keys.stored(value)
            await redact(assistant, value)
            receipt = f"{name} is stored, and erased from my log. Delete your own copy of the message too."
        else:
            receipt = f"{name} is now {value}." if value else f"{name} is back to its default."
        return Result(receipt, receipt=receipt)

    async def erase_keys(argument: str, context: Context) -> None:
        """Of a command that was not understood."""
        for key in KEY_LIKE.findall(argument[:2000]):
            await keys.erase(key, context, guessed=True)

    @command("config", "Chat", usage="[all | WORD | NAME=VALUE]")
    async def config(context: Context, argument: str) -> Result | str:
        """Show the settings, with secrets masked, or change one without a model."""
        if change := CHANGE.fullmatch(argument):
            arguments = {"name": change[1], "value": variables.unquoted(change[2])}
            is_loose = "=" not in argument[: change.start(2)]
            if is_loose and variables.SECRET_NAME.search(change[1]) and not WORD_WITH_DIGIT.fullmatch(change[2]):
                await erase_keys(argument, context)  # but "is not working" must neither replace a key nor be erased
                return f"That does not look like a key, so no setting has changed. {HOW}"
            result = await assistant.executor.run("set_setting", arguments, context)
            if result.failed:
                await erase_keys(argument, context)
            return result
        shown = runtime.config.listing("" if argument.lower() == "all" else argument, everything=bool(argument))
        if argument and not shown:
            await erase_keys(argument, context)
            return f"No setting matches. {HOW}"
        hint = "" if argument else "\nEverything else is at its default; `/config all` shows it."
        return fenced(shown) + hint if shown else hint.strip()

    return Pack("settings", "change settings, store keys", tools=[show_settings, set_setting], commands=[config])
