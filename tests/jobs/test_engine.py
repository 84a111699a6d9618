import asyncio
from dataclasses import replace

from agent.jobs import Call, Job, Jobs, Say, Task
from tests.kit.channel import Pipe
from tests.kit.standin import eventually
from tools import Context, Result, Risk, tool


async def test_each_kind_of_action_reaches_the_owner(app, model):
    jobs = Jobs((await app.start()).assistant)

    @tool(risk=Risk.READ, trusted=True)
    async def echo(text: str) -> Result:
        return Result(text)

    app.assistant.register(echo)
    model.script("thought")
    for action in (Say("fixed"), Call("echo", {"text": "called"}), Call("echo", {"text": ""}), Task("think")):
        ended = await jobs.wait((await jobs.put(Job(action))).id)
        assert (ended.state, ended.status) == ("done", "completed")
    assert await app.replies() == ["fixed", "called", "thought"] and len(model.requests) == 1


async def test_a_named_job_is_updated_in_place_and_more_grants_pause_it(app):
    jobs = Jobs((await app.start()).assistant)
    job = Job(Task("brief me"), "weekdays at 9am", name="briefing", grants=[("send_message", "a@example.com")])
    made = await jobs.put(job, enabled=None)
    assert (made.state, made.approved, made.next_run) == ("paused", False, None)
    assert (await jobs.put(job)).approved
    await jobs.edit(made.id, when="daily at 7am")
    assert (await jobs.put(job, enabled=None)).job.when == "daily at 7am"
    assert (await jobs.put(replace(job, title="Briefing"), enabled=None)).state == "active"
    wider = await jobs.put(replace(job, grants=[("run_shell", "")]), enabled=None)
    assert (wider.id, wider.state, wider.approved) == (made.id, "paused", False)


async def test_a_long_call_reports_progress_survives_a_restart_and_can_be_cancelled(app):
    began, stopped = [], []

    @tool(risk=Risk.WRITE_LOW, trusted=True, idempotent=True)
    async def crawl(context: Context) -> str:
        await Jobs(app.assistant).progress(context, "3 of 9")
        began.append(context.key)
        try:
            await asyncio.Event().wait()
        finally:
            stopped.append(True)

    (await app.start()).assistant.register(crawl)
    made = await Jobs(app.assistant).put(Job(Call("crawl")))
    await eventually(lambda: began)
    (await app.restart()).assistant.register(crawl)
    await eventually(lambda: len(began) == 2)
    cancelled = await Jobs(app.assistant).cancel(made.id)
    await eventually(lambda: len(stopped) == 2)
    assert (cancelled.status, cancelled.last.progress) == ("cancelled", "3 of 9") and began[0] == began[1]


async def test_only_mail_gets_a_subject_that_repeats_a_reminder(app):
    jobs = Jobs((await app.start()).assistant)
    with app.assistant.subscribe() as updates:
        for name in ("chat", "email"):
            pipe = await Pipe(name).mount(app.assistant)
            await jobs.put(Job(Say("Tea"), destination=pipe.thread()))
            reply = await anext(update async for update in updates if update.kind == "reply")
            assert reply.data.get("subject") == ("Tea" if name == "email" else None)
