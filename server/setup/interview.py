"""Asks in the terminal, and stores each answer as it is given."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from prompt_toolkit import PromptSession
from prompt_toolkit.history import DummyHistory
from rich.console import Console
from rich.status import Status
from rich.text import Text

from agent.supervisor import cancel
from memory.faults import Fault
from server import variables
from server.client import Client
from server.config import Config, Setting
from server.setup import answers
from server.setup.answers import DETAILS, Parse
from server.setup.keys import belongs_to, holds_key, without_keys
from server.terminal import inert

REMEMBERED_LINES = 9
LINE_CHARS = 2000


@dataclass(frozen=True, slots=True)
class Field:
    variable: str
    label: str
    parse: Parse | None = None  # without one it is a key, and is typed hidden
    default: str = ""


class Interview:
    def __init__(self, config: Config, client: Client) -> None:
        self.config, self.client = config, client
        self.guided = False  # whether a model is there to answer questions
        self._told: set[str] = set()  # the details that were given out of turn
        self._asides: list[str] = []
        self._console = Console(highlight=False)

    def say(self, text: str, style: str = "") -> None:
        self._console.print(Text(inert(text), style))

    def heading(self, title: str, about: str = "") -> None:
        self._console.print(Text.assemble("\n", (title, "bold cyan"), (f"  {about}", "dim")))

    def value(self, variable: str) -> str:
        value = self.setting(variable).value
        return ", ".join(value) if isinstance(value, list) else str(value)

    def setting(self, variable: str) -> Setting:
        return next(each for each in self.config.settings.values() if each.names[:1] == (variable,))

    def is_fixed(self, variable: str) -> bool:
        return self.setting(variable).origin.endswith(variables.ENVIRONMENT)

    async def ask(self, label: str, parse: Parse, default: str = "", *, shown: str = "", detail: str = "") -> str:
        """Enter gives the default. So does giving `detail` in a sentence, since it is stored by then."""
        while detail not in self._told:
            prompt = f"{label}{f' [{shown or default}]' if shown or default else ''}: "
            if (text := await self._read(prompt)).lower() in ("", "skip"):
                break
            try:
                if text.endswith("?"):
                    raise Fault("I can answer questions once a model works.")
                return parse(text)
            except Fault as fault:
                if holds_key(text):
                    self.say("That looks like a key, so I dropped it. I ask for each key by name, hidden.", "yellow")
                elif self.guided and (parse is answers.zone or _is_talk(text)):  # the model knows every town's zone
                    await self._consult(label, text)
                    if detail not in self._told and not _is_talk(text):
                        self.say(str(fault), "yellow")
                else:
                    self.say(str(fault), "yellow")
        return default

    async def confirm(self, label: str, *, default: bool = False) -> bool:
        shown = "Y/n" if default else "y/N"
        return await self.ask(label, answers.yes_or_no, "yes" if default else "no", shown=shown) == "yes"

    async def choose(self, options: Mapping[str, str], default: str, detail: str = "") -> str:
        if detail not in self._told:
            for number, label in enumerate(options.values(), 1):
                self._console.print(Text.assemble((f"{number:3}  ", "cyan"), label))
        shown = str(list(options).index(default) + 1) if default in options else default
        return await self.ask("Which one", answers.one_of(options), default, shown=shown, detail=detail)

    async def detail(self, variable: str, default: str = "", options: Mapping[str, str] | None = None) -> None:
        (label, parse), before = DETAILS[variable], self.value(variable)
        if self.is_fixed(variable):
            return self.say(f"{label}: {before} (from the environment)", "dim")
        if options:
            value = await self.choose(options, before, variable)
        else:
            value = await self.ask(label, parse, before or default, detail=variable)
        if value != before and variable not in self._told:
            await self.store({variable: value})
            if parse is answers.zone:
                self.say(f"✓ {value}, where it is {datetime.now(ZoneInfo(value)):%H:%M}", "green")

    async def connect(self, check: str, *fields: Field, also: Mapping[str, str] = {}) -> bool:
        """Asks for a service's values until its check passes, or the person stops trying."""
        typed: dict[str, str] = {}
        tried = None
        while True:
            try:
                for field in fields:
                    if not await self._fill(field, typed):
                        self.say("Skipped.", "dim")
                        return False
            except (KeyboardInterrupt, EOFError):
                if fresh := {name: value for name, value in typed.items() if not self.value(name)}:
                    await self.store(fresh)
                raise
            if typed == tried:
                return (
                    bool(typed) and await self.confirm("Keep it all the same") and await self.store({**also, **typed})
                )
            if await self.store({**also, **typed}, check):
                return True
            tried = dict(typed)
            self.say("Try again, or change nothing to move on.", "dim")

    async def store(self, values: Mapping[str, str], check: str = "") -> bool:
        try:
            async with self.waiting("Checking…"):
                findings = await self.client.request("POST", "/setup/settings", json={"values": values, "check": check})
        except Fault as fault:
            findings = [{"state": "fail", "detail": str(fault)}]
        self.config = await asyncio.to_thread(Config, self.config.environment)
        if failed := [finding["detail"] for finding in findings if finding["state"] == "fail"]:
            self.say(f"✗ {failed[0]}", "red")
        elif findings:
            self.say("✓ {name}: {detail}".format(**findings[0]), "green")
        elif check:
            self.say("Stored, but not checked: it is switched off in the Famulus that is running.", "yellow")
        return not failed

    @asynccontextmanager
    async def waiting(self, text: str) -> AsyncIterator[Status]:
        async def follow() -> None:
            with suppress(Fault):
                async for kind, update in self.client.events("GET", "/events"):
                    if kind == "progress":
                        status.update(Text(inert(update["text"])))

        with self._console.status(text) as status:
            following = asyncio.create_task(follow())
            try:
                yield status
            finally:
                await cancel(following)

    async def _fill(self, field: Field, typed: dict[str, str]) -> bool:
        """Returns whether the field has a value now."""
        name = field.variable
        if self.is_fixed(name):
            self.say(f"{field.label}: from {name} in the environment", "dim")
            return True
        before = typed.get(name) or self.value(name)
        if field.parse:
            value = await self.ask(field.label, field.parse, before or field.default)
        else:
            value = await self._key(field, bool(before)) or before or field.default
        if value and (name in typed or value != self.value(name)):
            typed[name] = value
        return bool(value)

    async def _key(self, field: Field, known: bool) -> str:
        prompt = f"{field.label} (hidden; Enter {'keeps it' if known else 'skips'}): "
        while True:
            text = await self._read(prompt, hidden=True)
            key = text.removeprefix("export ").removeprefix(f"{field.variable}=").strip("\"'")
            if not key.isascii() or len(key.split()) > 1:
                self.say("A key is one word; copy it again. Nothing typed here goes to a model.", "yellow")
            elif (owner := belongs_to(key)) not in (None, field.variable) and not field.default:
                self.say(f"That looks like another service's key ({owner}), so I did not use it.", "yellow")
            else:
                return key

    async def _read(self, prompt: str, *, hidden: bool = False) -> str:
        """The line is drawn again once it is entered, so that no key stays on the screen."""
        session: PromptSession[str] = PromptSession(history=DummyHistory(), erase_when_done=True)
        text = (await session.prompt_async(prompt, is_password=hidden)).strip()
        self.say(prompt + ("•" * 8 if hidden and text else without_keys(text)))
        return text

    async def _consult(self, label: str, text: str) -> None:
        self._asides += [f"Set-up asks: {label}", f"The owner: {text[:LINE_CHARS]}"]
        conversation = "\n".join(self._asides[-REMEMBERED_LINES:])
        try:
            async with self.waiting("Thinking…"):
                guidance = await self.client.request("POST", "/setup/guide", json={"conversation": conversation})
        except Fault as fault:
            return self.say(str(fault), "red")
        self._asides.append(f"You: {guidance['answer'][:LINE_CHARS]}")
        if guidance["answer"]:
            self.say(guidance["answer"], "italic")
        for variable, (words, parse) in DETAILS.items():
            with suppress(Fault):  # it is asked for in its turn
                if (given := guidance["details"].get(variable)) and await self.store({variable: parse(given)}):
                    self._told.add(variable)
                    self.say(f"✓ {words}: {self.value(variable)}", "green")


def _is_talk(text: str) -> bool:
    return text.endswith("?") or len(text.split()) > 2 or ", " in text
