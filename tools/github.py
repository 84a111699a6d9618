"""GitHub's REST API: conditional reads, paging, rate limits, and the checks of a commit."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from agent.api import Api, ApiFault
from agent.taint import defuse
from memory.faults import Fault
from memory.section import Section

if TYPE_CHECKING:
    import httpx

NO_TOKEN = "Set GITHUB_TOKEN."
MOST_PAGES, MOST_CACHED = 10, 500
DIFF_CHARS, LOG_CHARS = 60_000, 6_000
FAILED = ("failure", "timed_out", "startup_failure", "error")


class GitHubSettings(Section):
    token: str
    api_url: str


class RateLimited(Fault):
    pass


@dataclass(frozen=True, slots=True)
class Checks:
    commit: str
    failed: list[str]
    running: bool

    def __str__(self) -> str:
        if self.failed:
            return f"failing {', '.join(self.failed)}"
        return "checks running" if self.running else "no check fails"


class GitHub:
    def __init__(self, settings: GitHubSettings) -> None:
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
        headers |= {"Authorization": f"Bearer {settings.token}"} if settings.token else {}
        self._api = Api("GitHub", settings.api_url, headers, key="GITHUB_TOKEN")
        self._cache: dict[str, tuple[str, Any, bool]] = {}  # by path: the ETag, the body, and whether pages follow
        self._without_check_runs: set[str] = set()
        self._resume = 0.0

    async def request(self, method: str, path: str, **options: Any) -> "httpx.Response":
        if time.time() >= self._resume:
            try:  # httpx drops the token when a redirect leaves the host, as that to a log does
                return await self._api.request(method, path, follow_redirects=method == "GET", **options)
            except ApiFault as fault:
                if fault.response is None or not (resume := _limit_ends(fault.response)):
                    raise
                self._resume = resume
        raise RateLimited(f"GitHub's rate limit is reached; try again in {max(self._resume - time.time(), 1):.0f} s.")

    async def get(self, path: str) -> Any:
        return (await self._page(path))[0]

    async def every(self, path: str, key: str = "") -> list[Any]:
        """The items of all pages. `key` names the list, if a page is an object."""
        items = []
        for number in range(1, MOST_PAGES + 1):
            body, more = await self._page(f"{path}{'&' if '?' in path else '?'}per_page=100&page={number}")
            items += body[key] if key else body
            if not more:
                break
        return items

    async def pulls(self, repo: str) -> list[Any]:
        return await self.every(f"/repos/{repo}/pulls?state=open")

    async def diff(self, repo: str, number: int) -> str:
        path = f"/repos/{repo}/pulls/{number}"
        response = await self.request("GET", path, headers={"Accept": "application/vnd.github.diff"}, allow=(406,))
        text = response.text
        if response.is_error:  # it is too large to be sent whole
            files = await self.every(f"{path}/files")
            text = "\n".join(f"+++ b/{file['filename']}\n{file.get('patch', '')}" for file in files)
        return text if len(text) <= DIFF_CHARS else f"{text[:DIFF_CHARS]}\n[The rest of the diff is left out.]"

    async def checks(self, repo: str, commit: str) -> Checks:
        runs = await self._check_runs(repo, commit)
        combined = await self._if_allowed(f"/repos/{repo}/commits/{commit}/status") or {}
        statuses = combined.get("statuses", [])  # its own `state` says "pending" when there are none
        failed = [run["name"] for run in runs if run["conclusion"] in FAILED]
        failed += [status["context"] for status in statuses if status["state"] in FAILED]
        running = any(run["status"] != "completed" for run in runs) or any(s["state"] == "pending" for s in statuses)
        return Checks(commit, failed, running)

    async def default_checks(self, repo: str) -> tuple[str, Checks]:
        """The default branch's name, and the checks of its head."""
        branch = (await self.get(f"/repos/{repo}"))["default_branch"]
        head = (await self.get(f"/repos/{repo}/branches/{quote(branch)}"))["commit"]["sha"]
        return branch, await self.checks(repo, head)

    async def report(self, repo: str, number: int, *, logs: bool = False) -> str:
        """A pull request, for a model to read."""
        pull = await self.get(f"/repos/{repo}/pulls/{number}")
        checks = await self.checks(repo, pull["head"]["sha"])
        parts = [pull["title"], f"Commit {checks.commit}: {checks}", (pull["body"] or "")[:4000]]
        parts += [await self.failure_logs(repo, checks.commit)] if logs else []
        return "\n\n".join([*parts, await self.diff(repo, number)])

    async def failure_logs(self, repo: str, commit: str) -> str:
        """The ends of the logs of the first few Actions jobs that failed."""
        jobs = [
            job
            for run in await self._workflow_runs(repo, commit)
            if run["conclusion"] in FAILED
            for job in await self.every(f"/repos/{repo}/actions/runs/{run['id']}/jobs", "jobs")
            if job["conclusion"] in FAILED
        ]
        parts = []
        for job in jobs[:3]:
            log = await self.request("GET", f"/repos/{repo}/actions/jobs/{job['id']}/logs", allow=(404, 410))
            text = "(The log is gone.)" if log.is_error else log.text
            text = text[: text.rfind("##[error]") + 300] if "##[error]" in text else text  # clean-up follows it
            text = re.sub(r"(?m)^\d{4}-\S+Z |\x1b\[[\d;]*m", "", text[-4 * LOG_CHARS :])
            parts.append(f"{job['name']}:\n{text[-LOG_CHARS:]}")
        return "\n\n".join(parts)

    async def close(self) -> None:
        await self._api.close()

    async def _if_allowed(self, path: str) -> Any:
        """None if the token lacks the permission."""
        try:
            return await self.get(path)
        except ApiFault as fault:
            if fault.status != 403:
                raise

    async def _check_runs(self, repo: str, commit: str) -> list[Any]:
        if repo not in self._without_check_runs:
            try:
                runs = await self.every(f"/repos/{repo}/commits/{commit}/check-runs", "check_runs")
            except ApiFault as fault:
                if fault.status != 403:
                    raise
                self._without_check_runs.add(repo)  # a fine-grained token cannot read them
            else:
                return await self._current(repo, commit, runs)
        return await self._workflow_runs(repo, commit)

    async def _current(self, repo: str, commit: str, runs: list[Any]) -> list[Any]:
        """A commit keeps the checks of a run that a newer one replaced. Two workflows may also share a job's name."""
        names = Counter(run["name"] for run in runs)
        if not any(names[run["name"]] > 1 for run in runs if run["conclusion"] in FAILED):
            return runs
        suites = {run["check_suite_id"] for run in await self._workflow_runs(repo, commit)}
        return [run for run in runs if run["app"]["slug"] != "github-actions" or run["check_suite"]["id"] in suites]

    async def _workflow_runs(self, repo: str, commit: str) -> list[Any]:
        runs = await self.every(f"/repos/{repo}/actions/runs?head_sha={commit}", "workflow_runs")
        return list({run["name"]: run for run in reversed(runs)}.values())  # the newest of each

    async def _page(self, path: str) -> tuple[Any, bool]:
        known = self._cache.get(path)
        response = await self.request("GET", path, headers={"If-None-Match": known[0]} if known else {})
        if not known or response.status_code != 304:
            try:
                known = response.headers.get("etag", ""), response.json(), "next" in response.links
            except ValueError:
                raise Fault("GitHub answered with something that is not JSON; check GITHUB_API_URL.") from None
        self._cache.pop(path, None)
        if known[0]:
            self._cache[path] = known
        if len(self._cache) > MOST_CACHED:
            del self._cache[next(iter(self._cache))]
        return known[1], known[2]


def _limit_ends(response: "httpx.Response") -> float:
    """Zero if this refusal is no rate limit."""
    status, headers = response.status_code, response.headers
    if status not in (403, 429):
        return 0
    if (seconds := headers.get("retry-after", "")).isdecimal():
        return time.time() + int(seconds)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return int(reset)
    return time.time() + 60 if status == 429 or "rate limit" in response.text.lower() else 0


def harmless(text: str) -> str:
    """A model's words, to be posted in the owner's name: no live link, no mention, and no command for a bot."""
    text = re.sub(r"(?<![\w`])@(?=\w)", "@\u200b", defuse(text[:20_000]))
    return re.sub(r"(?m)^(\s*)(?=[/.!]\w)", "\\1\u200b", text)
