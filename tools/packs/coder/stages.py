"""The tools that code calls in a coding job. The model can call none of them."""

from urllib.parse import quote

from agent.policy import Stakes
from agent.tool import Arguments, Tool
from memory.discovery import load
from tools import Context, Fault, Result, Risk, tool
from tools.github import harmless
from tools.packs.coder.workshop import Workshop, order_of

LONGEST_SECONDS = 2 * 86400  # a job may wait for approvals


async def by_code_only(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
    if context.turn is not None:
        raise Fault("Only Famulus's own code takes this step.")
    return stakes


def tools(shop: Workshop) -> list[Tool]:
    @tool(risk=Risk.WRITE_LOW, outward=False, idempotent=True, assess=by_code_only, seconds=LONGEST_SECONDS)
    async def run_coding_job(context: Context, task: str) -> str:
        """Carry out a coding job."""
        pipeline = await load("tools.packs.coder.pipeline")
        return str(await pipeline.Coding(shop, context, task).run())

    async def weigh_tests(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
        return await shop.weigh(await by_code_only(stakes, arguments, context), arguments, context)

    @tool(risk=Risk.WRITE_LOW, outward=False, idempotent=True, assess=weigh_tests, seconds=LONGEST_SECONDS)
    async def run_tests(context: Context, command: str) -> Result:
        """Run the project's tests. Unlike the model's commands, they run again after a crash."""
        return await shop.run(context, command)

    @tool(risk=Risk.WRITE_HIGH, scope="project", idempotent=True, assess=by_code_only, seconds=1200)
    async def publish_branch(context: Context, project: str, commit: str, title: str, body: str) -> str:
        """Push a coding job's commit, and open its pull request."""
        tree = shop.worktree(order := order_of(context))
        remote, repo = await shop.remote(shop.project(order.project))
        await tree.push(remote, commit, branch := order.branch or tree.branch)
        if order.branch or not repo:
            why = "" if order.branch else " A pull request needs GITHUB_TOKEN and a repository on GitHub."
            return f"I pushed {commit[:7]} to `{branch}`.{why}"
        path = f"/repos/{repo}/pulls"
        for earlier in await shop.github.every(f"{path}?state=all&head={quote(repo.split('/')[0] + ':' + branch)}"):
            return f"The pull request is {earlier['html_url']}"
        wanted = {"head": branch, "base": await tree.default_branch(remote), "title": title, "body": harmless(body)}
        return f"The pull request is {(await shop.github.request('POST', path, json=wanted)).json()['html_url']}"

    return [run_coding_job, run_tests, publish_branch]
