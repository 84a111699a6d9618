"""A worktree of Famulus's own bare copy of a repository.

The sandbox can write anything in the worktree, so the host's git takes no orders from there. It is told where its own
folder is, which the sandbox cannot write. It reads no configuration that an attribute could name. And it stages with
plumbing, because `git add` and `git status` run git again inside any nested repository.
"""

import asyncio
import base64
import hashlib
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from agent.programs import run_program
from memory.faults import Fault
from tools.workspace import NOISY

GIT_SECONDS = 900
UNCOMMITTED = NOISY | {".pytest_cache", ".mypy_cache", ".ruff_cache"}
SUBMODULE = "160000"


@dataclass(frozen=True, slots=True)
class Remote:
    url: str
    token: str = ""

    @property
    def variables(self) -> dict[str, str]:
        """The token goes in git's environment, for this address only."""
        if not self.token:
            return {}
        proof = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        key, value = f"http.{self.url}.extraHeader", f"Authorization: Basic {proof}"
        return {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": value}


async def git(environment: Mapping[str, str], *arguments: str | Path, folder: Path, input: str = "") -> str:
    command = ["git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", "-c", "gc.auto=0", *arguments]
    variables = {**environment, "GIT_TERMINAL_PROMPT": "0"}
    finished = await run_program(
        command, variables, seconds=GIT_SECONDS, folder=folder, input=input.encode(), output_bytes=50_000_000
    )
    if finished.status != 0:
        raise Fault(f"git failed: {' '.join(finished.errors.split())[-500:] or finished}")
    return finished.output


class Worktree:
    def __init__(self, home: Path, project: str, name: str, environment: Mapping[str, str]) -> None:
        root = home.resolve() / "coding"
        self.store = root / f"{hashlib.sha256(project.encode()).hexdigest()[:12]}.git"
        self.folder = root / name
        self.branch = f"famulus/{name}"
        self._own = self.store / "worktrees" / name
        self._environment = environment
        self._isolated = {**environment, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}

    async def default_branch(self, remote: Remote) -> str:
        self.store.mkdir(parents=True, exist_ok=True)
        await git(self._isolated, "init", "--quiet", "--bare", "--template=", folder=self.store)
        listed = (await self._reach(remote, "ls-remote", "--symref", "--", remote.url, "HEAD")).split()
        if listed[:1] != ["ref:"]:
            raise Fault("The repository has no default branch with a commit; make a first one.")
        return listed[1].removeprefix("refs/heads/")

    async def create(self, remote: Remote, start: str) -> str:
        """From the remote's branch `start`, whose commit it returns. What a crash left of an earlier try goes first."""
        await self.remove()
        await self._reach(
            remote, "fetch", "--no-tags", "--", remote.url, f"+refs/heads/{start}:refs/heads/{self.branch}"
        )
        await self._stored("worktree", "add", "--quiet", self.folder, self.branch)
        return (await self._stored("rev-parse", f"refs/heads/{self.branch}")).strip()

    async def files(self) -> list[str]:
        listed = await self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return sorted({name for name in listed.split("\0") if name and UNCOMMITTED.isdisjoint(name.split("/"))})

    async def diff(self, *options: str) -> str:
        await self._stage()
        return await self._git("diff", "--cached", "--no-ext-diff", "--no-textconv", "--ignore-submodules", *options)

    async def commit(self, parent: str, message: str, author: str) -> str:
        """Returns nothing if nothing has changed."""
        await self._stage()
        if (tree := await self._git("write-tree")) == await self._git("rev-parse", f"{parent}^{{tree}}"):
            return ""
        identity = ("-c", f"user.name={author}", "-c", "user.email=famulus@localhost")
        commit = (await self._stored(*identity, "commit-tree", tree.strip(), "-p", parent, input=message)).strip()
        await self._stored("update-ref", f"refs/heads/{self.branch}", commit)
        return commit

    async def changed(self, parent: str, commit: str) -> list[str]:
        return (await self._stored("diff-tree", "-r", "-z", "--name-only", parent, commit)).split("\0")[:-1]

    async def push(self, remote: Remote, commit: str, branch: str) -> None:
        """It never forces, and a second push of the same commit changes nothing."""
        if branch == await self.default_branch(remote):
            raise Fault(f"{branch} is the default branch, which I never push to.")
        await self._reach(remote, "push", "--no-follow-tags", "--", remote.url, f"{commit}:refs/heads/{branch}")

    async def remove(self) -> None:
        for folder in (self.folder, self._own):
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    def resolve(self, path: str) -> Path:
        """With links followed, and never outside the worktree or in a noisy folder."""
        try:
            inside = (self.folder / path).resolve().relative_to(self.folder)
        except (OSError, ValueError, RuntimeError):
            raise Fault(f"{path[:200]!r} is outside the worktree.") from None
        if not NOISY.isdisjoint(part.lower() for part in inside.parts):
            raise Fault(f"{path[:200]!r} is left out, as is everything in {', '.join(sorted(NOISY))}.")
        return self.folder / inside

    async def _stage(self) -> None:
        (self._own / "index.lock").unlink(missing_ok=True)  # a crash may have left it
        entries = (await self._git("ls-files", "-z", "--stage")).split("\0")
        submodules = {entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE)}
        # A name that is not UTF-8 does not survive the listing, so that file stays as it was.
        names = [name for name in await self.files() if name not in submodules and not name.endswith("/")]
        present = await asyncio.to_thread(lambda: set(filter(self._is_plain, names)))
        for options, chosen in ((["--force-remove"], set(names) - present), (["--add", "--replace"], present)):
            await self._git("update-index", *options, "-z", "--stdin", input="".join(f"{name}\0" for name in chosen))

    def _is_plain(self, name: str) -> bool:
        path = self.folder / name
        return os.path.realpath(path.parent) == str(path.parent) and (path.is_symlink() or path.is_file())

    async def _git(self, *arguments: str, input: str = "") -> str:
        places = (f"--git-dir={self._own}", f"--work-tree={self.folder}")
        return await git(self._isolated, *places, *arguments, folder=self.folder, input=input)

    async def _stored(self, *arguments: str | Path, input: str = "") -> str:
        return await git(self._isolated, f"--git-dir={self.store}", *arguments, folder=self.store, input=input)

    async def _reach(self, remote: Remote, *arguments: str) -> str:
        """With the owner's own configuration, for their keys and proxies. It never looks at the worktree."""
        variables = {**self._environment, **remote.variables}
        return await git(variables, f"--git-dir={self.store}", *arguments, folder=self.store)
