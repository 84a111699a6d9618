"""What a job is, as its maker states it and as it is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any, Literal

from agent.jobs.triggers import Trigger
from agent.policy import Who
from agent.threads import Thread
from memory.events import OWNER
from memory.faults import Fault

TOPIC = "@jobs"  # wakes the scheduler; it is also the thread whose events hold the jobs' words
RUN_PREFIX = "@job:"
OBJECTIVE = "objective"  # the source of what `start_objective` makes
Condition = Literal["changes", "contains", "lacks", "fails"]


class NoSuchJob(Fault):
    pass


class WrongState(Fault):
    pass


@dataclass(frozen=True, slots=True)
class Say:
    """Fixed text, sent as it is. Whoever takes it from a tainted model defuses it first."""

    text: str


@dataclass(frozen=True, slots=True)
class Call:
    """A fixed tool call, whose result is sent. A result with no text and no files is silence."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    only_changes: bool = False  # a result that equals the last one is silence too


@dataclass(frozen=True, slots=True)
class Watch:
    """A fixed tool call and a condition. It speaks when the condition starts to hold, and when it stops."""

    tool: str
    arguments: Mapping[str, Any]
    condition: Condition = "changes"
    phrase: str = ""


@dataclass(frozen=True, slots=True)
class Task:
    """Work for the loop, in a fresh thread. Its last message is sent."""

    text: str
    silent: bool = False  # then only what it passes to the `notify` tool is


Action = Say | Call | Watch | Task
_ACTIONS: Mapping[str, type[Action]] = {"Say": Say, "Call": Call, "Watch": Watch, "Task": Task}


@dataclass(frozen=True, slots=True)
class Job:
    action: Action
    when: str = "now"  # as people type it, or cron
    name: str | None = None  # there is one job per name
    title: str = ""  # for lists and notices; unset: the action's own words
    source: str = "schedule"  # what made it; its costs are reported under this

    destination: Thread | None = None  # unset: wherever the owner is best reached
    channel: str = ""  # the owner's conversation there comes first, if there is one
    kind: str = ""  # set for what the owner did not ask for, which quiet hours hold back
    stale_after: float | None = None  # seconds past its slot, after which it is neither run nor delivered

    who: Who = Who.OWNER
    audience: str = OWNER  # any other has no private memory
    untrusted: bool = False
    grants: Sequence[tuple[str, str]] = ()  # (tool, scope); they hold once the job has been enabled
    budget: float | None = None  # dollars for each run
    options: Mapping[str, Any] = field(default_factory=dict)  # of its threads: packs, only, autonomy, role, steps…
    priority: int = 5  # 1 is first
    retries: int = 0

    @property
    def words(self) -> str:
        action = self.action
        return action.text if isinstance(action, Say | Task) else self.title or action.tool

    @property
    def label(self) -> str:
        line = " ".join((self.title or self.words).split())
        return line if len(line) <= 80 else f"{line[:79]}…"


def encode(job: Job) -> dict[str, Any]:
    """The data of the event whose text is `job.words`."""
    data = asdict(job)
    data["action"].pop("text", None)
    return {**data, "type": type(job.action).__name__, "destination": None}


def decode(words: str, data: Mapping[str, Any], destination: Thread | None) -> Job:
    fields = dict(data)
    kind = _ACTIONS[fields.pop("type")]
    fields["action"] = kind(**fields["action"] | ({"text": words} if kind in (Say, Task) else {}))
    fields["grants"] = [(tool, scope) for tool, scope in fields["grants"]]
    fields |= {"who": Who(fields["who"]), "destination": destination}
    return Job(**fields)


class JobState(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    DONE = "done"
    CANCELLED = "cancelled"


class RunState(StrEnum):
    PENDING = "pending"
    RUNNING = "running"
    WAITING = "waiting"  # for an approval
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"  # it was stale before it began


UNDER_WAY = (RunState.RUNNING, RunState.WAITING)
OPEN = (RunState.PENDING, *UNDER_WAY)


@dataclass(frozen=True, slots=True)
class Run:
    id: int
    job: int
    slot: float
    state: RunState
    due: float
    late: bool
    attempts: int
    progress: str
    finished: float | None
    outcome: str  # the result, or the error
    untrusted: bool
    delivery: str | None  # as the outbox has it; None if there was nothing to send
    delivery_error: str | None


@dataclass(frozen=True, slots=True)
class Stored:
    id: int
    job: Job
    trigger: Trigger
    state: JobState
    approved: bool
    next_run: float | None
    created: float
    failures: int
    alarm: bool
    seen: int | None
    last: Run | None

    @property
    def status(self) -> RunState:
        """Of a job that runs once, such as an objective."""
        if self.last and self.next_run is None:
            return self.last.state
        return RunState.CANCELLED if self.state is JobState.CANCELLED else RunState.PENDING


def thread_id(run: int) -> str:
    return f"{RUN_PREFIX}{run}"


def run_id(thread: Thread) -> int | None:
    number = thread.id.removeprefix(RUN_PREFIX)
    return int(number) if thread.id.startswith(RUN_PREFIX) and number.isdecimal() else None
