"""DevOps: a GitHub digest, Railway, and a health check, for the projects in context/projects.md."""

import shutil

from pydantic import PositiveInt

from agent.assistant import Assistant
from agent.jobs import Call, Job
from agent.pack import Pack
from memory.section import Section
from tools import Context, Fault, Risk, tool
from tools.github import GitHub, GitHubSettings
from tools.packs.devops import railway as railways
from tools.packs.devops.digest import digest
from tools.packs.devops.health import KEY, WELL, Health
from tools.projects import FILE, Projects

NOTHING = f"No project in {FILE} has a `repo:` or `railway-service:` line; add one."


class Settings(Section):
    github: GitHubSettings
    railway: railways.RailwaySettings
    digest_time: str
    health_time: str
    stale_days: PositiveInt


def build(assistant: Assistant, settings: Settings) -> Pack:
    github, railway = GitHub(settings.github), railways.Railway(assistant, settings.railway)
    health = Health(assistant, github, railway)

    def projects() -> Projects:
        return Projects(assistant.home)

    @tool(risk=Risk.READ, outward=False, seconds=600)
    async def github_digest() -> str:
        """Open pull requests, failing checks and stale branches, in all the owner's repositories."""
        if not (listed := projects()).repos:
            raise Fault(" ".join([f"No project in {FILE} has a `repo:` line; add one.", *listed.problems]))
        return "\n\n".join([await digest(github, listed.repos, settings.stale_days), *listed.problems])

    @tool(risk=Risk.READ, outward=False)
    async def inspect_pull_request(repo: str, number: int) -> str:
        """A pull request's text, checks and diff."""
        return await github.report(projects().repo(repo), number)

    @tool(risk=Risk.READ, outward=False)
    async def ci_logs(repo: str = "") -> str:
        """The ends of the logs that fail on a repository's default branch."""
        _, checks = await github.default_checks(repo := projects().repo(repo))
        return f"{checks}\n\n{await github.failure_logs(repo, checks.commit)}"

    @tool(risk=Risk.READ, trusted=True, seconds=600)
    async def project_health() -> str:
        """Whether each service runs, and each default branch passes its checks."""
        found = await health.of_services() | await health.of_repos(projects().repos)
        return "\n".join(f"- {name} {state}." for name, state in found.items()) or NOTHING

    # It only looks and tells the owner, which even a read-only agent must be able to do.
    @tool(risk=Risk.READ, trusted=True, idempotent=True, seconds=1800)
    async def report_health(context: Context) -> str:
        """The scheduled check, which tells the owner of a change. To look for yourself, use project_health."""
        await health.report_changes(context, projects().repos)
        return ""

    async def jobs() -> list[Job]:
        daily = Job(Call("github_digest"), settings.digest_time, "digest", "GitHub digest", kind="devops")
        hourly = Job(Call("report_health"), settings.health_time, "health", "Health check", kind="devops")
        return [daily, hourly] if projects().repos else [hourly]

    async def status() -> str:
        found = await assistant.state.get(KEY, {})
        return "; ".join(f"{name} {state}" for name, state in found.items() if state != WELL)

    async def check() -> str:
        (listed := projects()).check()
        for service in (services := railway.services()):
            await railway.deployments(service)
        return f"{len(listed.repos)} repositories and {len(services)} services in {FILE}"

    tools = [github_digest, inspect_pull_request, ci_logs, project_health, report_health]
    missing = [] if settings.github.token else ["Set GITHUB_TOKEN for private repositories."]
    if shutil.which(settings.railway.program, path=assistant.settings.child_environment.get("PATH", "")):
        tools += railways.tools(railway)
    else:
        missing.append("Install railway, or set RAILWAY_PROGRAM, for deployments.")

    return Pack(
        "devops",
        tools=tools,
        missing=" ".join(missing),
        jobs=jobs,
        status=status,
        check=check,
        close=github.close,
    )
