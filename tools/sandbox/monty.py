"""A subset of Python in a worker process, with no files, network or environment. Load it with `discovery.load`."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pydantic_monty as monty
from pydantic_core import to_json

from agent.context import Result
from memory.faults import Fault
from tools.sandbox import MEGABYTE, OUTPUT_BYTES, Language, Limits, outcome

HostFunction = Callable[[dict[str, Any]], Awaitable[str]]  # a Fault that it raises is a RuntimeError to the code


@dataclass(frozen=True, slots=True)
class Monty:
    limits: Limits
    inputs: Mapping[str, Any] = field(default_factory=dict)
    functions: Mapping[str, HostFunction] = field(default_factory=dict)

    async def run(self, code: str, language: Language = "python") -> Result:
        """The value of a closing expression follows what was printed."""
        if language != "python":
            raise Fault("This sandbox runs only Python.")
        seconds, printed = self.limits.seconds, monty.CollectString(OUTPUT_BYTES)
        limits = monty.ResourceLimits(
            max_feed_duration_secs=seconds, max_total_sleep_secs=seconds, max_memory=self.limits.megabytes * MEGABYTE
        )
        try:
            # A worker starts in milliseconds, so each run gets a new one and none is kept while idle.
            async with monty.AsyncMonty(max_processes=1) as pool, pool.checkout(limits=limits) as session:
                step = await session.feed_start(code, inputs=dict(self.inputs), print_callback=printed)
                while not isinstance(step, monty.MontyComplete):
                    if isinstance(step, monty.AsyncFunctionSnapshot) and step.function_name in self.functions:
                        step = await step.resume(await self._answer(step))
                    else:
                        step = await step.resume_auto()
                value = step.output
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            return outcome(printed.output, error.display()[-OUTPUT_BYTES:], failed=True)
        except monty.MontyError as error:
            return outcome(printed.output, f"The sandbox stopped: {error}", failed=True)
        return outcome(printed.output, _shown(value))

    async def _answer(self, call: monty.AsyncFunctionSnapshot) -> monty.ExternalResult:
        if call.args:
            return {"exception": TypeError(f"{call.function_name} takes keyword arguments only")}
        try:
            return {"return_value": await self.functions[call.function_name](call.kwargs)}
        except Fault as fault:
            return {"exception": RuntimeError(str(fault))}


def _shown(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return to_json(value, fallback=repr).decode()
    except ValueError:  # it holds itself, or bytes that are not text
        return repr(value)
