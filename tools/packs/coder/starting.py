"""The ways into a coding job: a request, which is its one approval, and a failing check."""

import hashlib
import re
import secrets
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Annotated

from pydantic import Field

from agent.bus import Update
from agent.command import Command, command
from agent.jobs import Call, Job, Jobs, Run, Stored
from agent.jobs.job import thread_id
from agent.policy import Stakes, Who
from agent.prompts import prompt
from agent.questions import fenced
from agent.threads import BACKGROUND
from agent.tool import Arguments, Tool
from tools import Context, Fault, Result, Risk, tool
from tools.packs.coder.stages import by_code_only
from tools.packs.coder.steps import Steps
from tools.packs.coder.workshop import ASKING, OPTION, Order, Workshop, title_of
from tools.projects import names_of

SOURCE = "coder"
Words = Annotated[str, Field(min_length=1, max_length=20_000, pattern=r"\S")]


class Desk:
    def __init__(self, shop: Workshop, job_tools: Sequence[Tool]) -> None:
        self._shop, self._assistant, self._jobs = shop, shop.assistant, Jobs(shop.assistant)
        self._only = [each.name for each in job_tools]

    async def _begin(self, context: Context, task: str, title: str, order: Order) -> Stored:
        settings, name = self._shop.settings, f"coding:{context.key}"
        parent = await self._jobs.of_thread(context.thread) if context.thread.channel == BACKGROUND else None
        options = {"packs": [SOURCE], "only": self._only, "role": "coding", "steps": settings.steps}
        job = Job(
            Call("run_coding_job", {"task": task}),
            name=name,
            title=title,
            source=SOURCE,
            destination=parent.job.destination if parent else context.thread,
            kind="github" if order.head else "",
            # It publishes, so it sees no private memory, and nothing of another project.
            audience=f"coder:{hashlib.sha256(order.project.encode()).hexdigest()[:12]}",
            untrusted=context.tainted,
            grants=[("publish_branch", order.project)],
            budget=settings.budget,
            options={**options, OPTION: asdict(order)},
        )
        return await self._jobs.named(name) or await self._jobs.put(job)

    async def _waiting(self) -> dict[int, Run]:
        live = await self._jobs.all(source=SOURCE)
        return {each.id: each.last for each in live if each.last and each.last.progress == ASKING}

    def tools(self) -> list[Tool]:
        shop = self._shop

        async def of_project(stakes: Stakes, arguments: Arguments, context: Context) -> Stakes:
            return replace(stakes, scope=title_of(await shop.chosen(arguments["project"])))

        @tool(risk=Risk.EXECUTE, trusted=True, outward=True, idempotent=True, assess=of_project)
        async def start_coding(context: Context, task: Words, project: str = "") -> Result:
            """Have a project's code changed and tested, and a pull request opened. The task's first line titles it."""
            order = Order(title_of(await shop.chosen(project)), secrets.token_hex(4))
            made = await self._begin(context, task, f"Coding in {order.project}", order)
            told = f"Coding job {made.id} has begun in {order.project}. If the tests pass, I will publish its branch."
            return Result(told, receipt=told)

        @tool(risk=Risk.WRITE_LOW, trusted=True, outward=True, reach=Who.OWNER)
        async def answer_coder(context: Context, text: Words, job: int = 0) -> Result:
            """Pass on the owner's answer to a coding job's questions."""
            waiting = await self._waiting()
            if len(runs := [run for number, run in waiting.items() if job in (0, number)]) != 1:
                which = f"Say which job: `/code answer N TEXT`, with one of {', '.join(map(str, waiting))}."
                raise Fault(which if waiting else "No coding job is waiting for an answer.")
            thread = await self._assistant.threads.get(thread_id(runs[0].id))
            if not thread or not (await Steps(self._assistant, thread).keep("answer", text)).text:
                raise Fault("That came too late; the coder has gone on with its own assumptions.")
            self._assistant.bus.publish(Update(thread.id))
            return Result(told := "The coder has your answer.", receipt=told)

        return [start_coding, answer_coder]

    def fix_tool(self) -> Tool:
        @tool(risk=Risk.EXECUTE, trusted=True, scope="repo", idempotent=True, assess=by_code_only)
        async def fix_ci(context: Context, repo: str, number: int, branch: str, head: str, log: str) -> str:
            """Begin a job that mends the failing checks on a branch of the repository itself."""
            if not await self._shop.confines():
                raise Fault("Automatic fixing is off, because there is no sandbox; install bubblewrap.")
            order = Order(title_of(self._shop.project(repo)), secrets.token_hex(4), branch, head)
            task = f"{prompt('prompts/fix', __file__)}\n\n{fenced(log)}"
            made = await self._begin(context, task, f"Fixing {repo}#{number}", order)
            return f"Job {made.id} is trying a fix."

        return fix_ci

    def command(self) -> Command:
        run = self._assistant.executor.run

        @command("code", "Work", usage="[PROJECT:] TASK")
        async def code(context: Context, task: str) -> Result:
            """Change a repository, test it and open a pull request."""
            if not task:
                raise Fault("Write `/code TASK`, or `/code PROJECT: TASK` if you have several projects.")
            answer = re.fullmatch(r"answer:?\s+(?:(\d+)\s+)?(.+)", task, re.IGNORECASE | re.DOTALL)
            if answer:
                several = len(await self._waiting()) > 1  # only then is a leading number a job's
                given = {"text": answer[2], "job": answer[1] or 0} if several else {"text": task.split(maxsplit=1)[1]}
                return await run("answer_coder", given, context)
            name, _, rest = task.partition(":")
            if not any(name.strip().casefold() in names_of(each) for each in self._shop.projects()):
                name, rest = "", task
            project = title_of(await self._shop.chosen(name))
            return await run("start_coding", {"project": project, "task": rest.strip()}, context)

        return code
