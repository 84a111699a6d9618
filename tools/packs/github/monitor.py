"""One look at a repository's open pull requests. While nothing has changed it calls no model and says nothing."""

import time
from collections.abc import AsyncIterator
from dataclasses import asdict, dataclass, replace
from typing import Any

from pydantic import NonNegativeInt, ValidationError

from agent.assistant import Assistant
from agent.ledger import Account
from agent.mail import one_line
from agent.prompts import prompt
from agent.taint import defuse
from memory.section import Section
from tools import Context, Fault, Result
from tools.github import GitHub, GitHubSettings, RateLimited
from tools.packs.github.posting import Comment
from tools.parsing import object_in

POSTING_TRIES = 3
MOST_NEWS = 5  # in one poll; the rest wait for the next


class Settings(Section):
    github: GitHubSettings
    when: str
    describe: bool
    review: bool
    fix_attempts: NonNegativeInt
    daily_forks: NonNegativeInt


@dataclass(slots=True)
class Seen:
    """What has been done for one pull request."""

    head: str = ""
    described: bool = False
    fixes: int = 0
    reviewed: bool = False  # this and the rest are of that head
    admitted: bool = False  # it comes from a fork, and has been counted
    alerted: bool = False
    refusals: int = 0


class Poll:
    def __init__(self, assistant: Assistant, settings: Settings, github: GitHub, context: Context, repo: str) -> None:
        self._assistant, self._settings, self._github, self._repo = assistant, settings, github, repo
        self._context = context
        self._prefix = f"github:pull:{repo.lower()}#"

    async def run(self) -> str:
        state, news, faults = self._assistant.state, list[str](), list[Fault]()
        known = await state.under(self._prefix)
        try:
            pulls = await self._github.pulls(self._repo)
        except RateLimited:
            return ""  # the client asks nothing until the limit ends
        for closed in known.keys() - {str(pull["number"]) for pull in pulls}:
            await state.set(self._prefix + closed, None)
        for pull in pulls:
            number, head = pull["number"], pull["head"]["sha"]
            seen = Seen(**known.get(str(number), {}))
            seen = seen if seen.head == head else Seen(head, seen.described, seen.fixes)
            try:
                async for deed in self._tend(pull, seen):
                    await state.set(f"{self._prefix}{number}", asdict(seen))
                    title = defuse(one_line(pull["title"], 100))
                    news += [f"- {self._repo}#{number} ({title}): {deed}"] if deed else []
            except RateLimited:
                break
            except Fault as fault:  # it holds up no other pull request
                faults.append(fault)
            if len(news) >= MOST_NEWS:
                break
        if faults and not news:  # else the next poll meets it again
            raise faults[0]
        return "\n".join(news)

    async def _tend(self, pull: Any, seen: Seen) -> AsyncIterator[str]:
        """Yields each time that `seen` has changed, with what to tell the owner."""
        settings, number = self._settings, pull["number"]
        own = ((pull["head"].get("repo") or {}).get("id")) == pull["base"]["repo"]["id"]
        describe = settings.describe and not seen.described and not (pull["body"] or "").strip()
        review = settings.review and not seen.reviewed
        if pull.get("draft"):
            return
        wanted = (describe or review) and seen.refusals < POSTING_TRIES
        if wanted and not (own or seen.admitted) and await self._fork_allowed():
            seen.admitted = True
            yield ""
        if wanted and (own or seen.admitted):
            diff = await self._github.diff(self._repo, number)
            text = f"Title: {pull['title']}\n\n{(pull['body'] or '')[:4000]}\n\n{diff}"
            if describe:
                result = await self._call("github_describe", number, text=await self._write("describe", text))
                seen.described = not result.failed
                yield _told(result, seen)
            if review:
                found = _review_in(await self._write("review", text))
                result = await self._call("github_review", number, commit=seen.head, **found)
                seen.reviewed = not result.failed
                yield _told(result, seen)
        if own and not seen.alerted:
            checks = await self._github.checks(self._repo, seen.head)
            if checks.failed and not checks.running:
                outcome = await self._fix(pull, seen, checks.failed)
                seen.alerted = True
                yield f"failing {defuse(', '.join(checks.failed)[:200])}. {outcome}".strip()

    async def _fix(self, pull: Any, seen: Seen, failed: list[str]) -> str:
        most, branch = self._settings.fix_attempts, pull["head"]["ref"]
        if (
            not most
            or branch == pull["base"]["repo"]["default_branch"]
            or not await self._assistant.registry.find("fix_ci")
        ):
            return ""
        if seen.fixes >= most:
            return f"I have tried {most} fixes, and leave it to you."
        log = f"Failing: {', '.join(failed)}\n\n{await self._github.failure_logs(self._repo, seen.head)}"
        # Keyed by the head, so that a crash starts no second job for it.
        key = f"{self._prefix}{pull['number']}:{seen.head}"
        result = await self._call("fix_ci", pull["number"], key, branch=branch, head=seen.head, log=log)
        seen.fixes += not result.failed
        return result.text

    async def _fork_allowed(self) -> bool:
        """Anybody can open a pull request from a fork, so those may cost only so much a day."""
        state, today = self._assistant.state, int(time.time() // 86400)
        day, used = await state.get("github:forks", (today, 0))
        if allowed := (used := used if day == today else 0) < self._settings.daily_forks:
            await state.set("github:forks", (today, used + 1))
        return bool(allowed)

    async def _write(self, name: str, text: str) -> str:
        """With no tools, no history and no memory: all that it can give away is the pull request itself."""
        instructions = prompt(f"prompts/{name}", __file__)
        account = Account.of(self._context.thread, self._context.profile.budget)
        return await self._assistant.models.write("coding" if name == "review" else "fast", instructions, text, account)

    async def _call(self, tool: str, number: int, key: str = "", **arguments: Any) -> Result:
        context = replace(self._context, key=key or f"{self._context.key}:{tool}:{number}", tainted=True)
        return await self._assistant.executor.run(tool, {"repo": self._repo, "number": number, **arguments}, context)


def _told(result: Result, seen: Seen) -> str:
    if not result.failed:
        return result.text
    if "rate limit is reached" in result.text:
        raise RateLimited(result.text)
    seen.refusals += 1
    return f"I gave up posting: {defuse(result.text)}" if seen.refusals == POSTING_TRIES else ""


def _review_in(answer: str) -> dict[str, Any]:
    """A comment that names no line joins the summary, and an answer that is not JSON is the summary."""
    found = object_in(answer)
    if not isinstance(summary := found.get("summary"), str):
        return {"summary": answer}
    placed = []
    for comment in found["comments"] if isinstance(found.get("comments"), list) else ():
        try:
            placed.append(Comment.model_validate(comment).model_dump())
        except ValidationError:
            summary += f"\n\n{comment.get('body', '') if isinstance(comment, dict) else comment}"
    return {"summary": summary, "comments": placed}
