"""The GitHub monitor: it describes and reviews pull requests, and has failing checks fixed."""

from collections.abc import Sequence

from agent.assistant import Assistant
from agent.jobs import Call, Job
from agent.pack import Pack
from agent.tool import Tool
from tools import Context, Fault, Risk, tool
from tools.github import NO_TOKEN, GitHub
from tools.packs.github import posting
from tools.packs.github.monitor import Poll, Settings
from tools.projects import FILE, Projects

__all__ = ["Settings", "build"]
POLL_BUDGET = 1.0  # dollars


def build(assistant: Assistant, settings: Settings) -> Pack:
    if not settings.github.token:
        return Pack("github", missing=NO_TOKEN)
    github = GitHub(settings.github)
    duties = {"github_describe": settings.describe, "github_review": settings.review, "fix_ci": settings.fix_attempts}

    def grants(repo: str) -> list[tuple[str, str]]:
        return [(name, repo) for name, wanted in duties.items() if wanted]

    @tool(risk=Risk.WRITE_LOW, outward=False, idempotent=True, seconds=1800)
    async def poll_pull_requests(context: Context, repo: str) -> str:
        """Tend a repository's open pull requests."""
        if context.turn is not None or not context.profile.grants.issuperset(grants(repo)):
            raise Fault("The monitor runs only on its schedule; `/agents enable github` turns that on.")
        return await Poll(assistant, settings, github, context, repo).run()

    async def by_name(name: str) -> Sequence[Tool]:
        return [poll_pull_requests] if name == poll_pull_requests.name else []

    async def jobs() -> list[Job]:
        return [
            Job(
                Call(poll_pull_requests.name, {"repo": repo}),
                settings.when,
                name=repo.lower(),
                title=f"Pull requests of {repo}",
                kind="github",
                audience="agent:github",
                grants=grants(repo),
                budget=POLL_BUDGET,
            )
            for repo in Projects(assistant.home).repos
        ]

    async def status() -> str:
        projects = Projects(assistant.home)
        return " ".join(projects.problems) or ("" if projects.repos else f"no `repo:` line in {FILE}")

    async def check() -> str:
        (projects := Projects(assistant.home)).check()
        for repo in projects.repos:
            await github.get(f"/repos/{repo}")
        return f"{len(projects.repos)} repositories can be read"

    tools = posting.tools(assistant, github)
    return Pack("github", tools=tools, more_tools=by_name, jobs=jobs, status=status, check=check, close=github.close)
