"""Open pull requests, failing checks and stale branches, written by code."""

import asyncio
from datetime import UTC, datetime
from typing import Any

from agent.mail import one_line
from agent.taint import defuse
from memory.faults import Fault
from tools.github import GitHub

SHOWN_PULLS, EXAMINED_BRANCHES, SHOWN_BRANCHES = 15, 100, 10


async def digest(github: GitHub, repos: list[str], stale_days: int) -> str:
    async def section(repo: str) -> str:
        try:
            return "\n".join([f"**{repo}**", *await _lines(github, repo, stale_days)])
        except Fault as fault:
            return f"**{repo}** could not be read: {defuse(str(fault))}"

    return "\n\n".join(await asyncio.gather(*map(section, repos)))


async def _lines(github: GitHub, repo: str, stale_days: int) -> list[str]:
    default, checks = await github.default_checks(repo)
    pulls = await github.pulls(repo)
    lines = [f"- `{default}`: {_plain(str(checks))}", f"- Open pull requests: {len(pulls)}"]
    for pull in pulls[:SHOWN_PULLS]:
        facts = [f"{_days(pull['created_at'])} days old", *["draft"] * bool(pull.get("draft"))]
        facts.append(_plain(str(await github.checks(repo, pull["head"]["sha"]))))
        lines.append(f"  - #{pull['number']} {_plain(pull['title'])} ({', '.join(facts)})")
    lines += [f"  - and {len(pulls) - SHOWN_PULLS} more"] * (len(pulls) > SHOWN_PULLS)

    in_use = {default, *(pull["head"]["ref"] for pull in pulls)}
    branches = await github.every(f"/repos/{repo}/branches")
    idle = [each for each in branches if each["name"] not in in_use and not each.get("protected")]
    ages = {each["name"]: await _age(github, repo, each) for each in idle[:EXAMINED_BRANCHES]}
    if stale := sorted((name for name in ages if ages[name] >= stale_days), key=lambda name: -ages[name]):
        named = ", ".join(f"{_plain(name)} ({ages[name]} days)" for name in stale[:SHOWN_BRANCHES])
        lines.append(f"- Stale branches, {len(stale)} of the {len(ages)} looked at: {named}")
    return lines


async def _age(github: GitHub, repo: str, branch: Any) -> int:
    return _days((await github.get(f"/repos/{repo}/git/commits/{branch['commit']['sha']}"))["committer"]["date"])


def _days(moment: str) -> int:
    return (datetime.now(UTC) - datetime.fromisoformat(moment)).days


def _plain(text: str) -> str:
    return defuse(one_line(text, 120))
