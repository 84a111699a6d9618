"""A subset of Python in a worker process, with no files, network or environment. Load it with `discovery.load`."""

import json
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, time, timedelta
from decimal import Decimal
from pathlib import PurePath
from typing import Any

import pydantic_monty as monty

from agent.context import Result
from memory.faults import Fault
from tools.sandbox import MEGABYTE, OUTPUT_BYTES, Language, Limits, Output, outcome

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
        seconds, printed = self.limits.seconds, Output()
        limits = monty.ResourceLimits(
            max_feed_duration_secs=seconds, max_total_sleep_secs=seconds, max_memory=self.limits.megabytes * MEGABYTE
        )
        try:
            # A worker starts in milliseconds, so each run gets a new one and none is kept while idle.
            async with monty.AsyncMonty(max_processes=1) as pool, pool.checkout(limits=limits) as session:
                step = await session.feed_start(
                    code, inputs=dict(self.inputs), print_callback=lambda _, text: printed.add(text)
                )
                while not isinstance(step, monty.MontyComplete):
                    if isinstance(step, monty.AsyncFunctionSnapshot) and step.function_name in self.functions:
                        step = await step.resume(await self._answer(step))
                    else:
                        step = await step.resume_auto()
                value = _shown(step.output)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            return outcome(str(printed), error.display()[-OUTPUT_BYTES:], failed=True)
        except (monty.MontyError, Fault) as error:
            return outcome(str(printed), f"The sandbox stopped: {error}", failed=True)
        return outcome(str(printed), value)

    async def _answer(self, call: monty.AsyncFunctionSnapshot) -> monty.ExternalResult:
        if call.args:
            return {"exception": TypeError(f"{call.function_name} takes keyword arguments only")}
        try:
            return {"return_value": await self.functions[call.function_name](_plain(call.kwargs))}
        except Fault as fault:
            return {"exception": RuntimeError(str(fault))}


def _shown(value: Any) -> str:
    plain = str(Output(value)) if isinstance(value, str) else _plain(value)
    return (plain or "") if plain is None or isinstance(plain, str) else json.dumps(plain, ensure_ascii=False)


def _plain(whole: Any) -> Any:
    """A value as JSON holds it. A few lists that share their items can stand for terabytes, so it counts as it goes."""
    room = OUTPUT_BYTES

    def convert(value: Any) -> Any:
        nonlocal room
        if (room := room - 4 - (len(value) if isinstance(value, str | bytes) else 0)) < 0:
            raise ValueError
        match value:
            case int() if value.bit_length() > 64:
                room -= len(str(value))  # Python refuses to spell one that is too long
                return value
            case None | str() | int() | float():
                return value
            case dict():
                return {str(convert(key)): convert(item) for key, item in value.items()}
            case list() | tuple() | set() | frozenset() | deque():
                return [convert(item) for item in value]
            case bytes() | complex() | date() | time() | timedelta() | range() | Decimal() | PurePath():
                return str(value)
        return "<an object; print it instead>"

    try:
        return convert(whole)
    except (ValueError, RecursionError):
        raise Fault("A value is too large to leave the sandbox.") from None
