"""Railway, through its command line. Code fixes every argument, and the names come from context/projects.md."""

import re
from dataclasses import dataclass, replace
from typing import Annotated, Any

import orjson
from pydantic import Field

from agent.assistant import Assistant
from agent.policy import Stakes
from agent.programs import run_program
from agent.tool import Arguments, Tool
from memory.section import Section
from tools import Context, Fault, Risk, tool
from tools.projects import FILE, Project, Projects

SECONDS = 300


class RailwaySettings(Section):
    program: str
    token: str
    api_token: str


@dataclass(frozen=True, slots=True)
class Deployment:
    id: str
    status: str
    created: str


def label(service: Project) -> str:
    return f"{service.name}/{service.services[0]}"


class Railway:
    def __init__(self, assistant: Assistant, settings: RailwaySettings) -> None:
        self._assistant, self._settings = assistant, settings

    def services(self) -> list[Project]:
        """A project for each service."""
        listed = Projects(self._assistant.home).all
        return [replace(each, services=(name,), repos=()) for each in listed for name in each.services]

    def service(self, name: str) -> Project:
        return Projects(self._assistant.home).choose(name, self.services(), "railway-service")

    async def run(self, service: Project, *arguments: str) -> str:
        if service.railway and not service.environment:
            raise Fault(f"railway takes a project only with an environment; add `railway-environment:` in {FILE}.")
        settings = self._settings
        target = {"service": service.services[0], "environment": service.environment, "project": service.railway}
        given = {"RAILWAY_TOKEN": settings.token, "RAILWAY_API_TOKEN": settings.api_token, "DO_NOT_TRACK": "1"}
        finished = await run_program(
            [settings.program, *arguments, *(f"--{name}={value}" for name, value in target.items() if value)],
            {**self._assistant.settings.child_environment, **{name: value for name, value in given.items() if value}},
            seconds=SECONDS,
            folder=service.checkout,
            output_bytes=2_000_000,
        )
        if finished.status != 0:
            raise Fault(f"railway failed ({' '.join(str(finished).split())[-300:]}); check RAILWAY_TOKEN and {FILE}.")
        return finished.output

    async def deployments(self, service: Project) -> list[Deployment]:
        """Newest first. Only ids, states and times are kept, so they hold nothing that an outsider wrote."""
        output = await self.run(service, "deployment", "list", "--json", "--limit=5")
        try:
            rows = [[item[key] for key in ("id", "status", "createdAt")] for item in orjson.loads(output)]
            return [Deployment(*(re.sub(r"[^\w:.+-]", "", value)[:40] for value in row)) for row in rows]
        except (ValueError, TypeError, KeyError):
            raise Fault("railway gave a list of deployments that I cannot read; update it.") from None


def tools(railway: Railway) -> list[Tool]:
    async def of_service(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        return replace(stakes, scope=label(railway.service(arguments["service"])))

    @tool(risk=Risk.READ, trusted=True, seconds=SECONDS)
    async def railway_status(service: str = "") -> str:
        """The newest deployments of a service, or of all."""
        lines = []
        for each in [railway.service(service)] if service or not railway.services() else railway.services():
            lines += [f"{label(each)}:", *(f"- {d.status} {d.created} {d.id}" for d in await railway.deployments(each))]
        return "\n".join(lines)

    @tool(risk=Risk.READ, outward=False, seconds=SECONDS)
    async def railway_logs(
        service: str = "", deployment: str = "", build: bool = False, lines: Annotated[int, Field(ge=1, le=500)] = 80
    ) -> str:
        """The end of a deployment's log, or of its build's. By default that of the newest, even if it failed."""
        chosen = railway.service(service)
        if not (ids := [each.id for each in await railway.deployments(chosen) if deployment in ("", each.id)]):
            raise Fault("There is no such deployment; railway_status lists them.")
        output = await railway.run(chosen, "logs", ids[0], f"--lines={lines}", "--json", *["--build"] * build)
        return "\n".join(map(_log_line, output.splitlines())) or "The log is empty."

    @tool(risk=Risk.EXECUTE, trusted=True, assess=of_service, seconds=SECONDS + 5)
    async def railway_deploy(service: str = "") -> str:
        """Upload the project's checkout as it is, and begin a deployment."""
        if not (chosen := railway.service(service)).checkout:
            raise Fault(f"A deploy uploads a folder, so {chosen.name} needs a `path:` line in {FILE}.")
        await railway.run(chosen, "up", "--detach")
        return f"A deployment of {label(chosen)} has begun; railway_status shows how it ends."

    @tool(risk=Risk.EXECUTE, trusted=True, assess=of_service, seconds=SECONDS + 5)
    async def railway_restart(service: str = "", rebuild: bool = False) -> str:
        """Restart the newest deployment, or build and deploy it again."""
        # Without --json, a restart waits for the service to be healthy, and fails if it is not.
        await railway.run(chosen := railway.service(service), "redeploy" if rebuild else "restart", "--yes", "--json")
        return f"{label(chosen)} is starting again; railway_status shows how that ends."

    @tool(risk=Risk.DESTRUCTIVE, trusted=True, assess=of_service, seconds=SECONDS + 5)
    async def railway_down(service: str) -> str:
        """Remove the newest deployment, which takes the service offline."""
        await railway.run(chosen := railway.service(service), "down", "--yes")
        return f"The newest deployment of {label(chosen)} is removed."

    return [railway_status, railway_logs, railway_deploy, railway_restart, railway_down]


def _log_line(line: str) -> str:
    try:
        entry: dict[str, Any] = orjson.loads(line)
        return " ".join(str(part) for part in (entry.get("timestamp"), entry.get("level"), entry["message"]) if part)
    except (ValueError, AttributeError, KeyError):
        return line
