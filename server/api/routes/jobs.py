from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field, StringConstraints

from agent.jobs import Jobs, JobState, NoSuchJob, Run, RunState, Stored
from agent.jobs.job import OBJECTIVE, thread_id
from agent.jobs.store import IMMEDIATE, LIVE
from agent.tables.jobs import jobs
from server.api.shared import Limit, assistant_of

router = APIRouter(tags=["Jobs"])
Words = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]


def _at(moment: float | None, zone: ZoneInfo) -> datetime | None:
    return None if moment is None else datetime.fromtimestamp(moment, zone)


class RunView(BaseModel):
    id: int
    slot: datetime | None
    status: RunState
    late: bool
    attempts: int = Field(description="How many have failed and been tried again.")
    progress: str
    finished_at: datetime | None
    result: str | None
    error: str | None
    untrusted: bool
    delivery: str | None = Field(description="waiting, sending, sent, failed, unknown or dropped; null for silence.")
    delivery_error: str | None
    thread_id: str

    @classmethod
    def of(cls, run: Run, zone: ZoneInfo) -> "RunView":
        erred = run.state is RunState.FAILED or (run.state is RunState.PENDING and run.attempts)
        return cls(
            id=run.id,
            slot=_at(run.slot, zone),
            status=run.state,
            late=run.late,
            attempts=run.attempts,
            progress=run.progress,
            finished_at=_at(run.finished, zone),
            result=run.outcome if run.state is RunState.COMPLETED else None,
            error=run.outcome if erred else None,
            untrusted=run.untrusted,
            delivery=run.delivery,
            delivery_error=run.delivery_error,
            thread_id=thread_id(run.id),
        )


class JobView(BaseModel):
    id: int
    title: str
    text: str
    action: str = Field(description="say, call, watch or task.")
    source: str
    when: str
    recurring: bool
    state: JobState
    next_run: datetime | None
    thread_id: str | None = Field(description="Where it reports; null for the owner's preferred channel.")
    channel: str
    priority: int
    budget_usd: float | None
    grants: list[tuple[str, str]] = Field(description="(tool, scope). Resuming a job approves them.")
    untrusted: bool
    created_at: datetime | None
    last_run: RunView | None

    @classmethod
    def of(cls, stored: Stored, zone: ZoneInfo) -> "JobView":
        job = stored.job
        return cls(
            id=stored.id,
            title=job.label,
            text=job.words,
            action=type(job.action).__name__.lower(),
            source=job.source,
            when=job.when,
            recurring=stored.trigger.recurring,
            state=stored.state,
            next_run=_at(stored.next_run, zone),
            thread_id=job.destination.id if job.destination else None,
            channel=job.channel,
            priority=job.priority,
            budget_usd=job.budget,
            grants=list(job.grants),
            untrusted=job.untrusted,
            created_at=_at(stored.created, zone),
            last_run=RunView.of(stored.last, zone) if stored.last else None,
        )


class Objective(JobView):
    goal: str
    status: RunState
    result: str | None
    error: str | None

    @classmethod
    def of(cls, stored: Stored, zone: ZoneInfo) -> "Objective":
        view = JobView.of(stored, zone)
        result, error = (view.last_run.result, view.last_run.error) if view.last_run else (None, None)
        return cls(**dict(view), goal=view.text, status=stored.status, result=result, error=error)


class Edit(BaseModel):
    when: Words = ""
    text: Words = ""
    priority: Annotated[int, Field(ge=1, le=10)] | None = None


class Instruction(BaseModel):
    text: Annotated[Words, Field(min_length=1)]


def _parts(request: Request) -> tuple[Jobs, ZoneInfo]:
    assistant = assistant_of(request)
    return Jobs(assistant), assistant.settings.owner.timezone


@router.get("/schedules")
async def list_schedules(request: Request, limit: Limit = 1000) -> list[JobView]:
    """The reminders, scheduled tasks and watchers that are active or paused, soonest first."""
    store, zone = _parts(request)
    return [JobView.of(each, zone) for each in await store.select(~IMMEDIATE & jobs.c.state.in_(LIVE), limit)]


@router.get("/objectives")
async def list_objectives(request: Request, limit: Limit = 200) -> list[Objective]:
    """Newest first."""
    store, zone = _parts(request)
    return [Objective.of(each, zone) for each in await store.all(source=OBJECTIVE, states=list(JobState), limit=limit)]


@router.get("/objectives/{number}")
async def get_objective(request: Request, number: int) -> Objective:
    store, zone = _parts(request)
    if (stored := await store.get(number)).job.source != OBJECTIVE:
        raise NoSuchJob(f"Job {number} is not an objective; /jobs/{number} shows it.")
    return Objective.of(stored, zone)


@router.post("/objectives/{number}/instructions")
async def instruct(request: Request, number: int, instruction: Instruction) -> Objective:
    """Adds to an objective's goal midway; 409 once it has ended."""
    await get_objective(request, number)
    await _parts(request)[0].instruct(number, instruction.text)
    return await get_objective(request, number)


@router.get("/jobs")
async def list_jobs(request: Request, limit: Limit = 200) -> list[JobView]:
    """Jobs of every kind, the ended ones last."""
    store, zone = _parts(request)
    return [JobView.of(each, zone) for each in await store.all(states=list(JobState), limit=limit)]


@router.get("/jobs/{number}")
async def get_job(request: Request, number: int) -> JobView:
    store, zone = _parts(request)
    return JobView.of(await store.get(number), zone)


@router.patch("/jobs/{number}")
async def edit_job(request: Request, number: int, edit: Edit) -> JobView:
    store, zone = _parts(request)
    return JobView.of(await store.edit(number, when=edit.when, text=edit.text, priority=edit.priority), zone)


@router.get("/jobs/{number}/runs")
async def list_runs(request: Request, number: int) -> list[RunView]:
    """The last 50 runs, newest first, each with its outcome and its delivery."""
    store, zone = _parts(request)
    return [RunView.of(run, zone) for run in await store.runs((await store.get(number)).id)]


@router.post("/jobs/{number}/{action}")
async def control_job(
    request: Request, number: int, action: Literal["pause", "resume", "run", "snooze", "cancel"], when: str = "in 10m"
) -> JobView:
    """`when` is for snooze. 409 if the job's state does not allow it."""
    store, zone = _parts(request)
    plain = {"pause": store.pause, "resume": store.resume, "run": store.run_now, "cancel": store.cancel}
    return JobView.of(await (plain[action](number) if action in plain else store.snooze(number, when)), zone)
