"""The health check. Code looks and tells the owner; the model wakes only when something has newly gone wrong."""

from agent.assistant import Assistant
from agent.jobs import Job, Jobs, Task
from agent.prompts import prompt
from tools import Context, Fault
from tools.github import GitHub, RateLimited
from tools.packs.devops.railway import Railway, label
from tools.projects import Project

KEY = "devops:health"
KIND = "server_down"  # which passes quiet hours
WELL, BUSY, UNKNOWN = "is well", "is in the middle of a run", "cannot be checked"
STATES = {
    "SUCCESS": WELL,
    "SLEEPING": WELL,
    "FAILED": "failed to deploy",
    "CRASHED": "has crashed",
    "REMOVED": "has no live deployment",
}
DIAGNOSIS_BUDGET = 0.5  # dollars
# Nobody asked for it, so it may restart a service but neither deploy nor remove one.
DIAGNOSIS_TOOLS = ("project_health", "ci_logs", "railway_status", "railway_logs", "railway_restart", "use_skill")


class Health:
    """Every word of a finding is code's own, so reading one taints nothing."""

    def __init__(self, assistant: Assistant, github: GitHub, railway: Railway) -> None:
        self._assistant, self._github, self._railway = assistant, github, railway

    async def of_services(self) -> dict[str, str]:
        return {label(service): await self._service(service) for service in self._railway.services()}

    async def of_repos(self, repos: list[str]) -> dict[str, str]:
        return {f"The default branch of {repo}": await self._repo(repo) for repo in repos}

    async def report_changes(self, context: Context, repos: list[str]) -> None:
        assistant = self._assistant
        before: dict[str, str] = await assistant.state.get(KEY, {})
        services = await self.of_services()
        found = services | await self.of_repos(repos)
        now = {name: before.get(name, WELL) if state == BUSY else state for name, state in found.items()}
        if changed := {name: state for name, state in now.items() if state != before.get(name, WELL)}:
            findings = "\n".join(f"- {name} {state}{' again' * (state == WELL)}." for name, state in changed.items())
            broken = [name for name, state in changed.items() if state not in (WELL, UNKNOWN)]
            kind = KIND if services.keys() & broken else "devops"
            # Both are keyed and come before the state, so a crash neither loses nor doubles the alarm.
            owner = await assistant.outbox.owner_thread()
            await assistant.outbox.post(owner, f"Health check:\n{findings}", key=f"told:{context.key}", unprompted=kind)
            if broken:
                await self._diagnose(f"incident:{context.key}", findings, kind)
        if now != before:
            await assistant.state.set(KEY, now)

    async def _diagnose(self, name: str, findings: str, kind: str) -> None:
        task = Task(prompt("incident", __file__).format(findings=findings))
        job = Job(
            task,
            name=name,
            title="Diagnosis",
            source="devops",
            kind=kind,
            audience="agent:devops",
            budget=DIAGNOSIS_BUDGET,
            options={"agent": "devops", "only": DIAGNOSIS_TOOLS},
            priority=1,
        )
        await Jobs(self._assistant).put(job)

    async def _service(self, service: Project) -> str:
        try:
            states = [each.status for each in await self._railway.deployments(service) if each.status != "SKIPPED"]
        except Fault:
            return UNKNOWN
        return STATES.get(states[0] if states else "REMOVED", BUSY)

    async def _repo(self, repo: str) -> str:
        try:
            _, checks = await self._github.default_checks(repo)
        except Fault as fault:
            return BUSY if isinstance(fault, RateLimited) else UNKNOWN
        return "fails its checks" if checks.failed else BUSY if checks.running else WELL
