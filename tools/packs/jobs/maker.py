"""What every tool that makes a job has in common: the limits, and what the job inherits from its turn."""

from collections.abc import Sequence
from dataclasses import replace

from agent.assistant import Assistant
from agent.jobs import Job, Jobs, Say, Stored, Task
from agent.jobs.store import LIVE
from agent.jobs.triggers import Trigger
from agent.tables.jobs import jobs
from agent.taint import defuse, given_urls
from agent.threads import BACKGROUND
from tools import Context, Fault, Result
from tools.packs.jobs.settings import Settings
from tools.packs.jobs.wording import receipt

LONGEST_TEXT = 20_000


def refuse_in_a_job(context: Context) -> None:
    if context.thread.channel == BACKGROUND:
        raise Fault("A job cannot make or change jobs; do the work now, or suggest it in your result.")


def words(text: str, context: Context, *, sent_as_is: bool = False) -> str:
    if not (text := text.strip()) or len(text) > LONGEST_TEXT:
        raise Fault(f"A job needs some text, of at most {LONGEST_TEXT:,} characters.")
    return defuse(text, given_urls(context.seen)) if sent_as_is and context.tainted else text


def check_pace(trigger: Trigger, job: Job, context: Context) -> None:
    if 0 < trigger.seconds < 60 and not (isinstance(job.action, Say) and context.thread.private):
        raise Fault("This can repeat at most once a minute; give a longer interval.")


class Maker:
    def __init__(self, assistant: Assistant, settings: Settings) -> None:
        self._assistant = assistant
        self._settings = settings
        self.jobs = Jobs(assistant)

    async def grants(self, typed: Sequence[str]) -> list[tuple[str, str]]:
        pairs = [(tool.strip(), scope.strip()) for tool, _, scope in (each.partition(":") for each in typed)]
        for tool, _ in pairs:
            if not await self._assistant.registry.find(tool):
                raise Fault(f"There is no tool named {tool[:64]!r} to grant; a grant is TOOL:SCOPE.")
        return pairs

    async def make(self, job: Job, context: Context) -> Stored:
        """Once per call, even across a crash."""
        thread, profile, settings = context.thread, context.profile, self._settings
        of_turn = f"turn:{context.turn}:"
        if made := await self.jobs.named(of_turn + context.key):
            return made
        if context.turn and await self.jobs.count(jobs.c.name.startswith(of_turn)) >= settings.per_turn:
            raise Fault(f"One turn may make at most {settings.per_turn} jobs; ask before you make more.")
        theirs = (jobs.c.audience == thread.audience) & jobs.c.state.in_(LIVE)
        if not thread.private and await self.jobs.count(theirs) >= settings.per_member:
            raise Fault(f"This conversation has its {settings.per_member} reminders; cancel one first.")
        check_pace((await self.jobs.plan(job.when))[0], job, context)
        channel = job.channel.strip().lower()
        if (
            channel
            and channel != thread.channel
            and not (thread.private and await self._assistant.outbox.owner_on(channel))
        ):
            raise Fault(f"I cannot reach you on {channel[:20]!r}; leave the channel out, and it will come here.")

        options: dict[str, object] = {} if profile.only is None else {"only": sorted(profile.only)}
        if profile.autonomy is not self._assistant.settings.permissions.autonomy:
            options["autonomy"] = profile.autonomy
        if isinstance(job.action, Task):
            job = replace(job, retries=settings.retries, budget=job.budget or settings.budget_usd)
        job = replace(
            job,
            name=of_turn + context.key,
            destination=thread,
            channel="" if channel == thread.channel else channel,
            who=thread.who,
            audience=thread.audience,
            untrusted=context.tainted,
            options=options,
        )
        return await self.jobs.put(job)

    def confirm(self, stored: Stored) -> Result:
        line = receipt(stored, self._assistant.settings.owner.timezone)
        return Result(line, untrusted=stored.job.untrusted, receipt=line)
