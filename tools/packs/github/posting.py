"""Reads a pull request, and writes to it."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel, ConfigDict

from agent.assistant import Assistant
from agent.policy import Stakes
from agent.tool import Arguments, Tool
from tools import Context, Risk, tool
from tools.github import GitHub, harmless
from tools.projects import Projects

SIGNATURE = "_Written by a model, through Famulus._"
MOST_COMMENTS = 10


class Comment(BaseModel):
    model_config = ConfigDict(defer_build=True)

    path: str
    line: int
    body: str


def tools(assistant: Assistant, github: GitHub) -> list[Tool]:
    def path_of(repo: str, number: int) -> str:
        return f"/repos/{Projects(assistant.home).repo(repo)}/pulls/{number}"

    async def listed(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        return replace(stakes, scope=Projects(assistant.home).repo(arguments["repo"]))

    @tool(risk=Risk.READ, outward=False)
    async def github_read_pull(repo: str, number: int = 0, logs: bool = False) -> str:
        """Read a pull request, its checks and diff, and maybe its failing logs. With no number: list the open ones."""
        repo = Projects(assistant.home).repo(repo)
        if not number:
            return (
                "\n".join(f"#{each['number']} {each['title']}" for each in await github.pulls(repo)) or "None is open."
            )
        return await github.report(repo, number, logs=logs)

    @tool(trusted=True, outward=True, idempotent=True, assess=listed)
    async def github_describe(repo: str, number: int, text: str) -> str:
        """Give a description to a pull request that has none."""
        if ((await github.get(path := path_of(repo, number)))["body"] or "").strip():
            return "it has a description already"
        await github.request("PATCH", path, json={"body": f"{harmless(text)}\n\n{SIGNATURE}"})
        return "described"

    @tool(trusted=True, outward=True, idempotent=True, assess=listed)
    async def github_review(
        repo: str, number: int, commit: str, summary: str, comments: tuple[Comment, ...] = ()
    ) -> str:
        """Comment on one commit of a pull request. It never approves."""
        path, comments = f"{path_of(repo, number)}/reviews", comments[:MOST_COMMENTS]
        if any(each["commit_id"] == commit and SIGNATURE in (each["body"] or "") for each in await github.every(path)):
            return "reviewed already"

        def review(*parts: str) -> dict[str, Any]:
            text = harmless("\n\n".join(parts))
            return {"commit_id": commit, "event": "COMMENT", "body": f"{text}\n\n{SIGNATURE}"}

        inline = [{"path": c.path, "line": c.line, "side": "RIGHT", "body": harmless(c.body)} for c in comments]
        posted = await github.request("POST", path, json={**review(summary), "comments": inline}, allow=(422,))
        if posted.is_error:  # a line is outside the diff
            await github.request(
                "POST", path, json=review(summary, *(f"`{c.path}:{c.line}` {c.body}" for c in comments))
            )
        return f"reviewed, with {len(comments)} comments"

    return [github_read_pull, github_describe, github_review]
