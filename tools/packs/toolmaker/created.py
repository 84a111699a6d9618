"""Tools that the model wrote. They are kept as source, and run in a sandbox at each call."""

import builtins
import inspect
import json
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

from agent.assistant import Assistant
from agent.policy import Stakes
from agent.tool import Arguments, Tool
from memory.discovery import load
from tools import Context, Fault, Result, Risk
from tools.packs.toolmaker.relay import Relay, Waiting
from tools.packs.toolmaker.source import as_module, imports_of, names_called, parameters_of
from tools.sandbox import Limits

PREFIX = "created_tool:"
ONLINE = "run_code_online"
RUN_SECONDS = 600  # with the tools that it calls
_NAME = re.compile(r"(?!.*__)[a-z][a-z0-9_]{0,63}")


@dataclass(frozen=True, slots=True)
class Definition:
    name: str
    description: str
    code: str
    calls: Sequence[str] = ()
    packages: Sequence[str] = ()

    @property
    def needs(self) -> Sequence[str]:
        return [ONLINE] if self.packages else self.calls


class CreatedTools:
    def __init__(self, assistant: Assistant, limits: Limits) -> None:
        self._assistant = assistant
        self._limits = limits
        self._names: list[str] | None = None

    async def all(self) -> dict[str, Definition]:
        stored = await self._assistant.state.under(PREFIX)
        self._names = sorted(stored)
        return {name: Definition(**stored[name]) for name in self._names}

    async def names(self) -> list[str]:
        """As last read, so that a turn needs no query."""
        return list(await self.all()) if self._names is None else self._names

    async def put(self, name: str, definition: Definition | None) -> None:
        await self._assistant.state.set(PREFIX + name, definition and asdict(definition))
        await self.all()

    async def verify(self, definition: Definition) -> None:
        """Raises a Fault for whatever would stop the tool from working. It calls no other tool."""
        name, code = definition.name, definition.code
        if not _NAME.fullmatch(name):
            raise Fault("A tool's name is up to 64 lower-case letters, digits and single underscores.")
        if not 0 < len(definition.description.strip()) <= 1000:
            raise Fault("A tool needs a description of at most 1,000 characters.")
        if definition.calls and definition.packages:
            raise Fault("A tool with packages runs on another machine, so it cannot call other tools.")
        self.tool(definition).schema  # noqa: B018  (it must be possible to make one)
        await self.risk(definition)
        if definition.packages:
            return
        if unknown := sorted(names_called(code) - {*definition.calls, *dir(builtins)}):
            raise Fault(f"The code calls {', '.join(unknown)}: define each, or if it is a tool, list it in `calls`.")
        sandbox = (await load("tools.sandbox.monty")).Monty(self._limits)
        if (tried := await sandbox.run(f"{as_module(code)}\n{imports_of(code)}\nNone")).failed:
            raise Fault(f"The code fails in the sandbox, which runs a subset of Python:\n{tried.text[-2000:]}")

    async def risk(self, definition: Definition) -> Risk:
        """The highest risk among the tools that it can reach."""
        created, risks = await self.all(), [Risk.WRITE_LOW]
        reached, queue = set(), list(definition.needs)
        while queue:
            if (name := queue.pop()) == definition.name:
                raise Fault(f"{name} must not call itself as a tool, directly or through another.")
            if name in reached:
                continue
            reached.add(name)
            if name in created:
                queue += created[name].needs
            elif found := await self._assistant.registry.find(name):
                risks.append(found[1].risk)
            elif name == ONLINE:
                raise Fault("A tool with packages runs in E2B; set E2B_API_KEY.")
            else:
                raise Fault(f"{definition.name} calls {name[:64]}, and there is no such tool.")
        return max(risks, key=lambda risk: risk.rank)

    def tool(self, definition: Definition) -> Tool:
        async def function(_context: Context, **arguments: Any) -> Result:
            return await self._run(definition, arguments, _context)

        async def assess(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
            return replace(stakes, risk=await self.risk(definition))

        hidden = inspect.Parameter("_context", inspect.Parameter.KEYWORD_ONLY, annotation=Context)
        parameters = [hidden, *parameters_of(definition.name, definition.code)]
        function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return Tool(
            definition.name,
            definition.description,
            function,
            Risk.WRITE_LOW,
            trusted=True,
            assess=assess,
            idempotent=not definition.needs,
            seconds=RUN_SECONDS,
        )

    async def _run(self, definition: Definition, arguments: Arguments, context: Context) -> Result:
        name, code = definition.name, as_module(definition.code)
        if definition.packages:
            call = f"print({name}(**__import__('json').loads({json.dumps(arguments)!r})))"
            script = {"code": f"{code}\n{call}", "packages": list(definition.packages)}
            inner = replace(context, key=f"{context.key}:online")
            return await self._assistant.executor.run(ONLINE, script, inner, approved=context.approved)
        relay = Relay(self._assistant, context)
        functions = {called: partial(relay.call, called) for called in definition.calls}
        sandbox = (await load("tools.sandbox.monty")).Monty(self._limits, {"_arguments": arguments}, functions)
        try:
            return relay.finish(await sandbox.run(f"{code}\n{name}(**_arguments)"))
        except Waiting as waiting:
            text = f"{name} stopped at its call to {waiting.tool}, and will not go on. That call alone awaits approval."
            return relay.finish(Result(text, approval=waiting.approval))
