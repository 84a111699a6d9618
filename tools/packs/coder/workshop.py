"""What every coding job needs: its project, its remote, its worktree, and a place to run commands."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from agent.assistant import Assistant
from agent.policy import Stakes
from agent.programs import run_program
from agent.tool import Arguments
from memory.events import OWNER
from memory.notes import Facts
from tools import Context, Fault, Result, Risk
from tools.github import GitHub
from tools.packs.coder.settings import Settings
from tools.packs.coder.worktree import Remote, Worktree, git
from tools.projects import FILE, Project, Projects, repo_in
from tools.sandbox.bubblewrap import confine

OPTION = "coding"  # of a coding job's thread; it holds an Order
ASKING = "waiting for your answer"  # as a job's progress
OUTPUT_BYTES = 7_500  # so that the end, where the verdict is, fits in the prompt


@dataclass(frozen=True, slots=True)
class Order:
    """Code sets this when it makes the job, so the model can change none of it."""

    project: str
    name: str  # of the worktree and the branch
    branch: str = ""  # for a CI fix: the pull request's branch, and the commit that failed
    head: str = ""


def order_of(context: Context) -> Order:
    if OPTION not in context.thread.options:
        raise Fault("This works only inside a coding job, which start_coding begins.")
    return Order(**context.thread.options[OPTION])


def title_of(project: Project) -> str:
    return project.repos[0] if project.repos else project.name


class Workshop:
    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self.assistant, self.settings = assistant, settings
        self.github = GitHub(settings.github)
        self.asking: dict[int, str] = {}  # by job: the thread whose answer it waits for
        self._confines = False

    def projects(self) -> list[Project]:
        """One for each repository. If several headings name it, one with a checkout is preferred."""
        listed = sorted(Projects(self.assistant.home).all, key=lambda each: bool(each.path))
        single = [
            Project(each.name, each.repos[n : n + 1], each.path, each.test)
            for each in listed
            for n in range(len(each.repos) or bool(each.path))
        ]
        return list({title_of(each).lower(): each for each in single}.values())

    def project(self, name: str) -> Project:
        """By a name that code gave, which may be a checkout's path."""
        if not name.startswith(("/", "~/")):
            return self._listed(name)
        unlisted = Project(name, path=name)
        return next((each for each in self.projects() if each.checkout == unlisted.checkout), unlisted)

    async def chosen(self, name: str) -> Project:
        """By a name that anyone gave. With none it is the `default_repo` fact, which alone need not be listed."""
        facts = await Facts(self.assistant.database, self.assistant.log).list(OWNER)
        kept = [fact.text for fact in facts if fact.data.get("name") == "default_repo" and not fact.untrusted]
        default = kept[-1].partition(": ")[2].strip() if kept else ""
        return self.project(default) if name in ("", default) else self._listed(name)

    def _listed(self, name: str) -> Project:
        return Projects(self.assistant.home).choose(name, self.projects(), "repo:` or `path")

    def worktree(self, order: Order) -> Worktree:
        assistant = self.assistant
        return Worktree(assistant.home.folder, order.project, order.name, assistant.settings.child_environment)

    async def remote(self, project: Project) -> tuple[Remote, str]:
        """Where the code comes from, and its name on GitHub if a pull request can be opened there."""
        token, repo, origin = self.settings.github.token, "".join(project.repos), ""
        if (checkout := project.checkout) and not (repo and token):
            if not (checkout / ".git").exists():
                raise Fault(f"{checkout} is not a git checkout; mend `default_repo`, or `path:` in {FILE}.")
            environment = self.assistant.settings.child_environment
            origin = (await git(environment, "config", "--default=", "remote.origin.url", folder=checkout)).strip()
            origin = re.sub(r"^(https?://)[^/]*@", r"\1", origin)  # a password must not reach a command line
            origin = origin if ":" in origin else str(checkout / origin)  # with none, that is the checkout itself
            repo = repo or ("github.com" in origin and repo_in(origin)) or ""
        if repo and (token or not origin):
            return Remote(f"{self.settings.git_url.rstrip('/')}/{repo}.git", token), repo if token else ""
        return Remote(origin), ""

    async def confines(self) -> bool:
        if self.settings.sandbox and not self._confines:
            try:
                probe = await run_program(confine(["true"]), self.assistant.settings.child_environment, seconds=30)
            except Fault:
                return False
            self._confines = probe.status == 0
        return self._confines

    async def weigh(self, stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        """The stakes of a command."""
        order = order_of(context)
        if await self.confines():
            return stakes
        if order.head:
            raise Fault("A CI fix runs nothing without the sandbox.")
        return replace(stakes, risk=Risk.EXECUTE, question="there is no sandbox, so it runs with all your authority")

    async def run(self, context: Context, command: str) -> Result:
        order, environment = order_of(context), self.assistant.settings.child_environment
        tree, checkout = self.worktree(order), self.project(order.project).checkout
        confined = await self.confines()
        programs = [f"{checkout}/.venv/bin", f"{checkout}/node_modules/.bin"] if checkout else []
        path = "/usr/local/bin:/usr/bin:/bin" if confined else environment.get("PATH", "")
        variables = {
            "PATH": ":".join([*programs, path]),
            "PYTHONPATH": f"{tree.folder}/src:{tree.folder}",  # before an editable install of the owner's checkout
            "PYTHONDONTWRITEBYTECODE": "1",
            "CI": "true",
        }
        line = ["/bin/sh", "-c", command]
        if confined:
            readable = [tree.store, *(_dependencies(checkout) if checkout else ())]
            limited = ["prlimit", "--nproc=1024", "--core=0", *line]
            line = confine(limited, tree.folder, readable=readable, variables=variables)
        else:
            environment = {**environment, **variables}
        seconds = self.settings.command_seconds
        finished = await run_program(line, environment, seconds=seconds, folder=tree.folder, output_bytes=OUTPUT_BYTES)
        return Result(str(finished), failed=finished.status != 0)


def _dependencies(checkout: Path) -> list[Path]:
    """What the owner has installed for the project, and the Python that it runs on."""
    venv = checkout / ".venv"
    pythons = [python := venv / "bin/python", *([python.parent / python.readlink()] if python.is_symlink() else [])]
    prefixes = {each.parent.parent for each in (*pythons, python.resolve()) if each.exists()} - {venv, Path("/")}
    return [venv, checkout / "node_modules", *(prefix / name for prefix in prefixes for name in ("bin", "lib"))]
