"""GitHub's REST API, and its git service over real repositories."""

import asyncio
import base64
import hashlib
import json
import os
import re
import subprocess
import sys
from collections import defaultdict

import pytest
from aiohttp import web

from agent.jobs import Jobs
from agent.jobs.job import OPEN
from tests.kit.standin import StandIn, eventually
from tools.sandbox.bubblewrap import confine

TOKEN = "ghp_" + "0123456789" * 4
REPO = "acme/shop"
GIT = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
FILES = {
    "prices.py": "def total(prices):\n    return max(prices)\n",
    "test_prices.py": "from prices import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
}
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q"


def _confines():
    try:
        return subprocess.run(confine(["true"]), capture_output=True).returncode == 0
    except OSError:
        return False


confining = pytest.mark.skipif(not _confines(), reason="needs bubblewrap and user namespaces")


def git(folder, *arguments):
    command = ["git", "-c", "user.name=Owner", "-c", "user.email=me@owner.example", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=GIT, check=True, capture_output=True, text=True).stdout.strip()


async def enable(app, agent):
    """Returns the question that the owner approved."""
    question = await app.say(f"/agents enable {agent}")
    await app.decide()
    await said(app, f"The {agent} agent is on")
    return question


async def said(app, words, thread="main"):
    async def found():
        return next((reply for reply in await app.replies(thread) if words in reply), None)

    return await eventually(found, 60)


async def run_job(app, name):
    """One run of an agent's schedule, to its end."""
    jobs = Jobs(app.assistant)
    number = (await jobs.run_now((await jobs.named(f"agent:{name}")).id)).id

    async def ended():
        return (last := (await jobs.get(number)).last).state not in OPEN and last

    return await eventually(ended, 60)


class GitHub(StandIn):
    """One repository, whose pages hold two items. `self.remote` is its bare copy, and `self.checkout` the owner's."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.remote, self.checkout = folder, folder / f"{REPO}.git", folder / "checkout"
        self.pulls, self.diffs, self.reviews, self.requests = {}, {}, defaultdict(list), []
        self.failing, self.running, self.branches = {}, set(), {"main": ("main0", "2020-01-01T00:00:00Z")}
        self.fine_grained, self.refusals, self.hang_after_pull = False, [], False
        self.failed_earlier = set()  # commits that keep a failed check from a run that a newer one replaced

    @property
    def variables(self):
        return {"GITHUB_TOKEN": TOKEN, "GITHUB_API_URL": self.url, "GITHUB_SERVER_URL": self.url}

    def make_repository(self, test=PYTEST):
        """Returns its entry for projects.md."""
        git(self.folder, "init", "--bare", "--template=", "-b", "main", self.remote)
        git(self.folder, "init", "--template=", "-b", "main", self.checkout)
        for name, text in FILES.items():
            (self.checkout / name).write_text(text)
        git(self.checkout, "add", ".")
        git(self.checkout, "commit", "-m", "Begin")
        git(self.checkout, "remote", "add", "origin", self.remote)
        git(self.checkout, "push", "origin", "main")
        (self.checkout / ".venv").symlink_to(sys.prefix)
        return f"## Shop\n- repo: {REPO}\n- path: {self.checkout}\n- test: `{test}`\n"

    def heads(self):
        return git(self.remote, "for-each-ref", "--format=%(refname:short)").split()

    def open(self, title="A change", body="Why.", sha="abc1", branch="topic", fork=False, diff="+x = 1", **more):
        number, own = len(self.pulls) + 1, {"id": 1, "full_name": REPO, "default_branch": "main"}
        head = {"sha": sha, "ref": branch, "repo": {"id": 2, "full_name": "other/shop"} if fork else own}
        self.diffs[number] = diff
        self.pulls[number] = {
            "number": number,
            "title": title,
            "body": body,
            "head": head,
            "base": {"repo": own, "ref": "main"},
            "created_at": "2020-01-01T00:00:00Z",
            "html_url": f"https://github.com/{REPO}/pull/{number}",
            **more,
        }
        return self.pulls[number]

    async def handle(self, request):
        if ".git/" in request.path:
            return await self._git(request)
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return web.json_response({"message": "Bad credentials"}, status=401)
        if self.refusals:
            response = web.json_response({"message": "Slow down"}, **self.refusals.pop(0))
        elif not request.path.startswith(f"/repos/{REPO}"):
            response = web.json_response({"message": "Not Found"}, status=404)
        else:
            parts = request.path.removeprefix(f"/repos/{REPO}").split("/")[1:]
            response = self._read(request, parts) if request.method == "GET" else await self._write(request, parts)
        self.requests.append((request.method, request.path, response.status))
        return response

    def _read(self, request, parts):
        match parts:
            case []:
                return self._page(request, {"default_branch": "main"})
            case ["pulls"]:
                head = request.query.get("head")
                return self._page(
                    request, [p for p in self.pulls.values() if head in (None, f"acme:{p['head']['ref']}")]
                )
            case ["pulls", number] if "diff" in request.headers["Accept"]:
                huge = len(diff := self.diffs[int(number)]) > 100_000
                return web.Response(status=406) if huge else web.Response(text=diff)
            case ["pulls", number]:
                return self._page(request, self.pulls[int(number)])
            case ["pulls", number, "files"]:
                return self._page(request, [{"filename": "big.py", "patch": self.diffs[int(number)]}])
            case ["pulls", number, "reviews"]:
                return self._page(request, self.reviews[int(number)])
            case ["commits", _, "check-runs"] if self.fine_grained:
                return web.json_response({"message": "Resource not accessible"}, status=403)
            case ["commits", sha, "check-runs"] if sha in self.failed_earlier:
                earlier = {"conclusion": "failure", "check_suite": {"id": 1}}
                return self._page(request, [self._run(sha), self._run(sha) | earlier], "check_runs")
            case ["commits", sha, "check-runs"] | ["actions", "runs", sha, "jobs"]:
                return self._page(request, [self._run(sha)], parts[-1].replace("-", "_"))
            case ["commits", _, "status"]:
                return self._page(request, {"state": "pending", "statuses": []})
            case ["actions", "runs"]:
                return self._page(request, [self._run(request.query["head_sha"])], "workflow_runs")
            case ["actions", "jobs", sha, "logs"]:
                return web.Response(status=302, headers={"Location": f"{self.url}/repos/{REPO}/stored/{sha}"})
            case ["stored", sha]:
                return web.Response(text=f"2020-01-01T00:00:00.0Z {self.failing[sha]}")
            case ["branches"]:
                return self._page(request, [{"name": n, "commit": {"sha": s}} for n, (s, _) in self.branches.items()])
            case ["branches", name]:
                return self._page(request, {"commit": {"sha": self.branches[name][0]}})
            case ["git", "commits", sha]:
                return self._page(request, {"committer": {"date": dict(self.branches.values())[sha]}})

    def _run(self, sha):
        run = {"id": sha, "name": "tests", "app": {"slug": "github-actions"}}
        run |= {"check_suite": {"id": 2}, "check_suite_id": 2}
        if sha in self.running:
            return run | {"status": "in_progress", "conclusion": None}
        conclusion = "failure" if sha in self.failing else "success"
        return run | {"status": "completed", "conclusion": conclusion}

    def _page(self, request, body, key=""):
        headers, page = {}, int(request.query.get("page", 1))
        if isinstance(body, list):
            if len(body) > 2 * page:
                headers["Link"] = f'<{request.url.update_query(page=page + 1)}>; rel="next"'
            body = body[2 * page - 2 : 2 * page]
        text = json.dumps({key: body} if key else body)
        headers["ETag"] = f'W/"{hashlib.sha256(text.encode()).hexdigest()}"'
        if request.headers.get("If-None-Match") == headers["ETag"]:
            return web.Response(status=304, headers={"ETag": headers["ETag"]})
        return web.json_response(text=text, headers=headers)

    async def _write(self, request, parts):
        given = await request.json()
        match request.method, parts:
            case "POST", ["pulls"]:
                assert given["head"] in self.heads() and given["base"] == "main"
                pull = self.open(given["title"], given["body"], branch=given["head"])
                if self.hang_after_pull:
                    await asyncio.Event().wait()
                return web.json_response(pull, status=201)
            case "PATCH", ["pulls", number]:
                self.pulls[int(number)] |= given
            case "POST", ["pulls", number, "reviews"]:
                if any(comment["line"] > 100 for comment in given.get("comments", ())):
                    return web.json_response({"message": "Line could not be resolved"}, status=422)
                self.reviews[int(number)].append(given)
        return web.json_response({})

    async def _git(self, request):
        if (
            request.headers.get("Authorization")
            != "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()
        ):
            return web.Response(status=403)
        variables = {
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "owner",
            "PATH_INFO": request.path,
            "QUERY_STRING": request.query_string,
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.content_type,
        }
        options = {"input": await request.read(), "env": GIT | variables, "capture_output": True}
        answer = await asyncio.to_thread(subprocess.run, ["git", "http-backend"], **options)
        head, _, body = answer.stdout.partition(b"\r\n\r\n")
        return web.Response(body=body, headers=dict(re.findall(r"(Content-Type): (\S+)", head.decode())))
