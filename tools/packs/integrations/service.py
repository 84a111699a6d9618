"""What every integration shares: its key, its requests and its price."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Unpack

from pydantic import Field

from agent.api import Api
from agent.policy import Risk, Who
from agent.settings import Dollars, Url
from agent.tool import Tool, ToolOptions, tool
from memory.section import Section

BEARER = {"Authorization": "Bearer {key}"}
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,100}$")]  # safe as a part of a path


class Access(Section):
    """The fields with defaults are those that only some services have."""

    key: str = Field(repr=False)
    url: Url
    cost: Dollars = 0
    secret: str = Field("", repr=False)
    client_id: str = ""
    store: str = ""


@dataclass(frozen=True, slots=True)
class Declared:
    tools: Callable[["Service"], list[Tool]]
    topic: str  # for the prompt's index
    variables: str
    headers: Mapping[str, str]  # may name the fields of Access
    probe: str  # a free GET that needs the key, for `doctor`
    ready: Callable[[Access], object]

    @property
    def name(self) -> str:
        return self.tools.__name__


def integration(
    topic: str,
    variables: str,
    headers: Mapping[str, str],
    probe: str = "",
    ready: Callable[[Access], object] = lambda access: access.key,
) -> Callable[[Callable[["Service"], list[Tool]]], Declared]:
    return lambda tools: Declared(tools, topic, variables, headers, probe, ready)


class Service:
    def __init__(self, declared: Declared, access: Access) -> None:
        self.declared, self.access, self.ready = declared, access, bool(declared.ready(access))
        headers = {name: filled for name, value in declared.headers.items() if (filled := value.format(**vars(access)))}
        store = access.store.removeprefix("https://").rstrip("/").removesuffix(".myshopify.com")
        self.api = Api(declared.name, access.url.replace("STORE", store), headers, declared.variables)

    def free(self, **options: Unpack[ToolOptions]) -> Callable[[Callable[..., Any]], Tool]:
        """Makes a tool that reads, unless the options say otherwise."""
        usual: ToolOptions = {"risk": Risk.READ, "reach": Who.OWNER}
        return tool(**(usual | options))

    def paid(self, **options: Unpack[ToolOptions]) -> Callable[[Callable[..., Any]], Tool]:
        """Spending money is a write, and is never repeated after a crash."""
        usual: ToolOptions = {"risk": Risk.WRITE_HIGH, "cost": self.access.cost}
        return self.free(**(usual | options))

    async def get(self, path: str, /, **query: Any) -> Any:
        return await self.api.json("GET", path, params=given(query) or None)

    async def post(self, path: str, /, **body: Any) -> Any:
        return await self.api.json("POST", path, json=given(body))

    async def check(self) -> str:
        if not self.declared.probe:
            return f"{self.declared.name} (key not tried)"
        await self.get(self.declared.probe)
        return self.declared.name


def given(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value not in ("", None)}


def only(rows: list[dict[str, Any]], *fields: str) -> list[dict[str, Any]]:
    """Replies are mostly fields that nobody asked for, and the prompt pays for each."""
    return [given({field: row.get(field) for field in fields}) for row in rows]
