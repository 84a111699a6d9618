"""The one way in which a silent task speaks. Only such a task is offered this pack."""

from agent.assistant import Assistant
from agent.jobs import Jobs
from agent.jobs.rows import change_run
from agent.jobs.runner import destination_of
from agent.pack import Pack
from agent.prompts import prompt
from agent.taint import defuse, given_urls
from tools import Context, Fault, Risk, tool


def build(assistant: Assistant) -> Pack:
    # It reads nothing and changes nothing, but stands in for the task's reply, which even a read-only task may give.
    @tool(risk=Risk.READ, trusted=True, idempotent=True)
    async def notify(context: Context, text: str) -> str:
        """Tell the owner what this job has found."""
        stored = await Jobs(assistant).of_thread(context.thread)
        if not stored or not (run := stored.last) or not text.strip():
            raise Fault("notify takes some text, and works only in a background job.")
        job = stored.job
        sent = await assistant.outbox.post(
            await destination_of(assistant, job),
            defuse(text, given_urls(context.seen)) if context.tainted else text,
            key=context.key,
            untrusted=context.tainted,
            expires=None if job.stale_after is None else run.slot + job.stale_after,
            unprompted=job.kind,
            job=stored.id,
        )
        await assistant.database.write(lambda connection: change_run(connection, run.id, message=sent.id))
        return "The owner will be told."

    return Pack("notify", instructions=prompt("silent_job"), tools=[notify])
