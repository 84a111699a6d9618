"""Takes forgotten words out of the commit messages under coding/. The work stays, since it may be unpublished."""

import asyncio
import os
import re
from collections.abc import Mapping
from pathlib import Path

from memory.forgetting.erasing import BLANK
from tools.packs.coder.worktree import git

EMAIL = "famulus@localhost"
_TIPS = "--format=%(refname)%00%(authorname)%00%(authoremail:trim)%00%(subject)"


async def forget(home: Path, environment: Mapping[str, str], pattern: re.Pattern[str] | None) -> list[Path]:
    """Returns the repositories that still hold it: in the changes, or in a commit that came back from the remote."""
    isolated = {**environment, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    stores = await asyncio.to_thread(lambda: sorted(home.resolve().glob("coding/*.git")))
    return [store for store in stores if await _reword(store, isolated, pattern)]


async def _reword(store: Path, environment: Mapping[str, str], pattern: re.Pattern[str] | None) -> bool:
    async def run(*arguments: str) -> str:
        return (await git(environment, f"--git-dir={store}", *arguments, folder=store)).strip()

    tips = [line.split("\0") for line in (await run("for-each-ref", _TIPS, "refs/heads/famulus")).split("\n") if line]
    doomed = [tip[:2] for tip in tips if tip[2] == EMAIL and (not pattern or pattern.search(tip[3]))]
    for branch, author in doomed:
        identity = ("-c", f"user.name={author}", "-c", f"user.email={EMAIL}")
        commit = await run(*identity, "commit-tree", f"{branch}^{{tree}}", "-p", f"{branch}^", "-m", BLANK)
        await run("update-ref", branch, commit)
    if doomed:
        await run("prune", "--expire=now")
    written = await run("log", "--branches", f"--author={EMAIL}", "--format=%B", "--patch", "--no-textconv")
    return bool(pattern.search(written) if pattern else written)
