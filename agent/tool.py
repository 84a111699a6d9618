"""Tools are typed functions."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypedDict, Unpack, get_type_hints, overload

from pydantic import BaseModel, ConfigDict, ValidationError, create_model
from pydantic.json_schema import GenerateJsonSchema

from agent.context import Context
from agent.policy import Risk, Stakes, Who
from memory.faults import Fault

Arguments = Mapping[str, Any]
Assess = Callable[[Stakes, Arguments, Context], Awaitable[Stakes]]


class _Terse(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


@dataclass(frozen=True)
class Tool:
    """Every default is the cautious one: a bare tool asks first, and what it returns is untrusted."""

    name: str
    description: str
    function: Callable[..., Any]  # a parameter annotated `Context` is filled in, and hidden from the model
    risk: Risk = Risk.WRITE_HIGH
    trusted: bool = False  # its result holds nothing that an outsider wrote
    outward: bool | None = None  # its arguments reach a third party; unset, every untrusted tool's do
    lasting: bool = False
    reach: Who = Who.CALLER
    scope: str = ""  # the argument that names its destination
    cost: float = 0
    assess: Assess | None = None  # for stakes that depend on the arguments; may raise a Fault to refuse
    idempotent: bool = False  # a second run under the same `Context.key` does no harm
    core: bool = False  # its schema is in every prompt
    foreign: bool = False  # an outsider wrote its description, so reading that taints a turn
    seconds: float | None = None  # in place of the usual time limit
    parameters: Mapping[str, Any] | None = None  # a ready JSON Schema, for a function that takes **arguments

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)

    @cached_property
    def schema(self) -> dict[str, Any]:
        """In OpenAI's form."""
        parameters = self.parameters
        if parameters is None:
            generated = self._model.model_json_schema(schema_generator=_Terse)
            parameters = {
                key: value for key, value in generated.items() if key not in ("title", "additionalProperties")
            }
        described = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": described}

    def validate(self, arguments: Arguments) -> dict[str, Any]:
        if self.parameters is not None:
            return dict(arguments)
        try:
            valid = self._model.model_validate(arguments)
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
            raise Fault(f"Wrong arguments for {self.name} ({faults}). It takes: {self.signature}") from None
        return {name: getattr(valid, f"field_{name}") for name in self._typed}

    async def stakes(self, arguments: Arguments, context: Context) -> Stakes:
        outward = not self.trusted if self.outward is None else self.outward
        stakes = Stakes(self.risk, self.reach, self.lasting, outward, str(arguments.get(self.scope, "")), self.cost)
        return await self.assess(stakes, arguments, context) if self.assess else stakes

    async def run(self, arguments: Arguments, context: Context) -> Any:
        named = {**arguments, **{name: context for name, kind in self._hints.items() if kind is Context}}
        if inspect.iscoroutinefunction(self.function):
            return await self.function(**named)
        return await asyncio.to_thread(self.function, **named)

    @property
    def signature(self) -> str:
        return ", ".join(name if found.default is found.empty else f"[{name}]" for name, found in self._typed.items())

    @cached_property
    def _hints(self) -> dict[str, Any]:
        return get_type_hints(self.function, include_extras=True)

    @cached_property
    def _typed(self) -> dict[str, inspect.Parameter]:
        parameters = inspect.signature(self.function).parameters
        return {name: found for name, found in parameters.items() if self._hints.get(name) is not Context}

    @cached_property
    def _model(self) -> type[BaseModel]:
        # Fields go by an alias so that a parameter may be called `json`, `schema` or `copy`.
        config = ConfigDict(extra="forbid", alias_generator=lambda name: name.removeprefix("field_"))
        fields: dict[str, Any] = {
            f"field_{name}": (self._hints.get(name, Any), ... if found.default is found.empty else found.default)
            for name, found in self._typed.items()
        }
        return create_model(self.name, __config__=config, **fields)


class ToolOptions(TypedDict, total=False):
    risk: Risk
    trusted: bool
    outward: bool
    lasting: bool
    reach: Who
    scope: str
    cost: float
    assess: Assess
    idempotent: bool
    core: bool
    seconds: float


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(**options: Unpack[ToolOptions]) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    function: Callable[..., Any] | None = None, /, **options: Unpack[ToolOptions]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Makes a tool of a typed function, plain or async. Its docstring is what the model reads."""

    def make(function: Callable[..., Any]) -> Tool:
        return Tool(function.__name__, " ".join((function.__doc__ or "").split()), function, **options)

    return make(function) if function else make
