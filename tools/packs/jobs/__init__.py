"""Reminders, schedules, objectives and watchers, and the scheduler that runs every pack's jobs."""

from pydantic import NonNegativeInt, PositiveInt

from agent.assistant import Assistant
from agent.jobs.scheduler import Scheduler
from agent.pack import Pack
from agent.quiet import QuietHours
from agent.settings import Dollars
from memory.section import Section


class Settings(Section):
    concurrency: PositiveInt
    retries: NonNegativeInt
    budget_usd: Dollars
    per_turn: PositiveInt
    quiet_hours: QuietHours


def build(assistant: Assistant, settings: Settings) -> Pack:
    assistant.outbox.quiet_hours = settings.quiet_hours
    return Pack("jobs", services={"scheduler": Scheduler(assistant, settings.concurrency).run})
