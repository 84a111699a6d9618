"""A coding job from start to end: clarify, plan, work, test, publish. Code decides each step, never the model."""

from functools import partial

from agent.jobs import Jobs
from agent.jobs.runner import destination_of
from agent.ledger import Account
from agent.prompts import prompt
from agent.questions import fenced
from agent.taint import defuse
from tools import Context, Fault
from tools.packs.coder.steps import Steps
from tools.packs.coder.workshop import ASKING, Workshop, order_of

LISTING_CHARS, REPORT_CHARS = 6_000, 900


class Coding:
    def __init__(self, shop: Workshop, context: Context, task: str) -> None:
        self._shop, self._assistant, self._context, self._task = shop, shop.assistant, context, task
        self._order = order_of(context)
        self._project = shop.project(self._order.project)
        self._tree = shop.worktree(self._order)
        self._steps = Steps(shop.assistant, context.thread)
        self._progress = partial(Jobs(shop.assistant).progress, context)

    async def run(self) -> str:
        order, steps, tree = self._order, self._steps, self._tree
        test = self._project.test or self._shop.settings.test_command
        await self._progress("fetching")
        start = await steps.once("start", self._prepare)
        if order.head and start != order.head:
            await tree.remove()
            return ""  # somebody has pushed since, and the new head has checks of its own
        brief = self._task if order.head else self._task + await self._clarify()
        await self._progress("planning")
        plan = await steps.once("plan", partial(self._plan, brief))
        await self._progress("working")
        reply = await steps.work(f"{brief}\n\nPlan:\n{plan}\n\nThe tests run with: {test}", untrusted=True)
        title = "Fix the failing checks" if order.head else _title(self._task)
        commit = await steps.once("commit", partial(tree.commit, start, title, self._assistant.settings.agent.name))
        said = defuse(reply.text.removesuffix(' Say "continue" and I will go on.')[: 2 * REPORT_CHARS])
        heading = f"**{order.project}: {defuse(title)}**\n\n"
        if not commit:
            await tree.remove()
            return f"{heading}Nothing was changed. {said}"
        kept = f"The branch `{tree.branch}` is kept in `{tree.folder}`."
        if any(map(reply.data.get, ("failed", "stopped", "approvals"))):
            return f"{heading}The work was cut short, so nothing was pushed. {said}\n\n{kept}"
        if order.head and any(name.startswith(".github/") for name in await tree.changed(start, commit)):
            return f"{heading}The fix changes .github/, so it was not pushed. {kept}"
        await self._progress("testing")
        if (tested := await steps.call("run_tests", {"command": test}, self._context)).failed:
            output = fenced(tested.text[-REPORT_CHARS:])
            return f"{heading}The tests did not pass, so nothing was pushed. {kept}\n\n{output}"
        if (await self._shop.remote(self._project))[0].url == str(self._project.checkout):
            return f"{heading}The tests pass. The checkout has no `origin` to push to. {kept}\n\n{said}"
        await self._progress("publishing")
        change = {"project": order.project, "commit": commit, "title": title, "body": reply.text}
        if (published := await steps.call("publish_branch", change, self._context)).failed:
            return f"{heading}The tests pass, but publishing failed: {published.text}\n\n{kept}"
        await tree.remove()
        return f"{heading}The tests pass. {published.text}\n\n{said}"

    async def _prepare(self) -> str:
        remote, _ = await self._shop.remote(self._project)
        default = await self._tree.default_branch(remote)
        if default == self._order.branch:
            raise Fault(f"{default} is the default branch, which I never change.")
        start = await self._tree.create(remote, self._order.branch or default)
        checkout, link = self._project.checkout, self._tree.folder / "node_modules"
        if checkout and (checkout / link.name).is_dir() and not (link.exists() or link.is_symlink()):
            link.symlink_to(checkout / link.name)
        return start

    async def _clarify(self) -> str:
        """What to add to the task."""
        assistant, steps, seconds = self._assistant, self._steps, self._shop.settings.answer_seconds
        questions = await steps.once("questions", partial(self._think, "clarify", self._task))
        if "?" not in questions or not (stored := await Jobs(assistant).of_thread(self._context.thread)):
            return ""
        await self._progress(ASKING)
        destination = await destination_of(assistant, stored.job)
        self._shop.asking[stored.id] = destination.id
        try:
            asked = await assistant.outbox.post(
                destination,
                f"The coder asks, for job {stored.id}:\n\n{defuse(questions[:REPORT_CHARS])}\n\nAnswer here, or with "
                f"`/code answer TEXT`. After {seconds / 60:g} minutes it goes on, and says what it assumed.",
                key=steps.key("asked"),
                untrusted=self._context.tainted,
            )
            answer = (await steps.expect("answer", asked.time + seconds)).text
        finally:
            self._shop.asking.pop(stored.id, None)
        return f"\n\nYou asked:\n{questions}\n\n" + (
            f"The answer:\n{answer}" if answer else prompt("prompts/unanswered", __file__)
        )

    async def _plan(self, brief: str) -> str:
        listing = "\n".join(await self._tree.files())[:LISTING_CHARS]
        return await self._think("plan", f"{brief}\n\nFiles:\n{listing}")

    async def _think(self, name: str, text: str) -> str:
        account = Account.of(self._context.thread, self._context.profile.budget)
        return await self._assistant.models.write("fast", prompt(f"prompts/{name}", __file__), text, account)


def _title(task: str) -> str:
    line = " ".join(task.strip().partition("\n")[0].split())
    return line if len(line) <= 72 else f"{line[:71]}…"
