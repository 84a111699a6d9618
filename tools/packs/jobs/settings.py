from pydantic import NonNegativeInt, PositiveInt

from agent.quiet import QuietHours
from agent.settings import Dollars
from memory.section import Section


class Settings(Section):
    concurrency: PositiveInt
    retries: NonNegativeInt
    budget_usd: Dollars
    per_turn: PositiveInt
    per_member: PositiveInt
    quiet_hours: QuietHours
