"""An agent is a Markdown file: `agent.md` in a pack, or `agents/NAME.md` in the home, which comes first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, ValidationError

from agent.assistant import Assistant
from agent.policy import Autonomy
from agent.settings import Role
from memory.faults import Fault
from memory.section import CommaList, Maybe, Section
from tools.parsing import slug, what_is_wrong, written_page

MAIN = "main"
Lower = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Schedule(Section):
    when: str
    task: str


class Header(Section):
    model_config = ConfigDict(extra="allow")  # other assistants' agent files have fields of their own

    description: Annotated[str, Field(min_length=1)]
    packs: CommaList[str] = ()  # packs or single tools; if any are named, it has no others
    skills: CommaList[str] = ()
    role: Annotated[Role, Lower] = "agent"
    autonomy: Maybe[Autonomy] = None
    memory: Annotated[Literal["shared", "own"], Lower] = "shared"
    grants: CommaList[str] = ()  # TOOL:SCOPE
    schedules: tuple[Schedule, ...] = ()


@dataclass(frozen=True)
class Agent:
    name: str
    header: Header
    instructions: str

    @property
    def audience(self) -> str:
        return f"agent:{self.name}"

    @property
    def grants(self) -> set[tuple[str, str]]:
        return {
            (tool.strip(), scope.strip()) for tool, _, scope in (each.partition(":") for each in self.header.grants)
        }


def parse(name: str, text: str, origin: str) -> Agent:
    page = written_page(text)
    properties: dict[str, Any] = {key.lower(): value for key, value in page.properties.items() if value != ""}
    if page.problem or "description" not in properties:
        raise Fault(f"{origin}: {page.problem or 'it should start with front matter that has a `description:` line'}.")
    try:
        return Agent(name, Header.model_validate(properties), page.body.strip())
    except ValidationError as error:
        raise Fault(f"{origin}: {what_is_wrong(error)}.") from None


class Roster:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._parsed: dict[tuple[str, str], Agent | Fault] = {}

    @cached_property
    def _shipped(self) -> dict[str, str]:
        return {
            path.parent.name: path.read_text(encoding="utf-8") for path in Path(__file__).parents[1].glob("*/agent.md")
        }

    def everyone(self) -> dict[str, Agent | Fault]:
        """By name. A file that cannot be read stands as its fault, and harms no other."""
        home, packs = self._assistant.home, self._assistant.registry.packs
        texts = {name: (text, f"the {name} pack") for name, text in self._shipped.items() if name in packs}
        found: dict[str, Agent | Fault] = {}
        for file in home.list("agents/*.[mM][dD]") if (home.folder / "agents").is_dir() else ():
            if file.lower() == "agents/readme.md":
                continue
            try:
                texts[slug(Path(file).stem)] = (home.read(file) or "", file)
            except Fault as fault:
                found[slug(Path(file).stem)] = fault
        parsed = {}
        for name, (text, origin) in sorted(texts.items()):
            try:
                parsed[name, text] = self._parsed.get((name, text)) or parse(name, text, origin)
            except Fault as fault:
                parsed[name, text] = fault
        self._parsed = parsed
        return {name: each for (name, _), each in parsed.items()} | found

    async def unknown(self, names: Sequence[str]) -> list[str]:
        """Those that are neither a pack nor a tool."""
        registry = self._assistant.registry
        return [name for name in names if name not in registry.packs and not await registry.find(name)]

    def named(self, name: str) -> Agent:
        everyone = self.everyone()
        if isinstance(agent := everyone.get(slug(name)), Agent):
            return agent
        raise Fault(str(agent or f"There is no agent {name[:40]!r}; there are: {', '.join(everyone) or 'none'}."))
