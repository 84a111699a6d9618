"""One mechanism for everything that happens without a message: a trigger, an action and a destination."""

from agent.jobs.job import Call, Job, JobState, NoSuchJob, Run, RunState, Say, Stored, Task, Watch
from agent.jobs.store import Jobs

__all__ = ["Call", "Job", "JobState", "Jobs", "NoSuchJob", "Run", "RunState", "Say", "Stored", "Task", "Watch"]
