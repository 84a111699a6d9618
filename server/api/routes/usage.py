from datetime import datetime, time, timedelta
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from sqlalchemy import case, func, select

from agent.assistant import Assistant
from agent.clock import instant
from agent.tables.usage import usage
from server.api.shared import assistant_of

router = APIRouter(tags=["State"])


class Totals(BaseModel):
    cost: float = Field(0, description="Dollars.")
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


class ByDay(Totals):
    day: str


class ByModel(Totals):
    model: str


class BySource(Totals):
    source: str


class Spending(BaseModel):
    today: float
    cap: float
    by_day: list[ByDay] = Field(description="Oldest first, in the owner's time zone, with idle days too.")
    by_model: list[ByModel] = Field(description="Dearest first.")
    by_source: list[BySource] = Field(description="Dearest first.")


@router.get("/usage")
async def read_usage(request: Request, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Spending:
    """What was spent in the last `days` days, today included."""
    assistant = assistant_of(request)
    zone = assistant.settings.owner.timezone
    dates = [datetime.now(zone).date() - timedelta(days=back) for back in reversed(range(days))]
    starts = [instant(datetime.combine(date, time()), zone) for date in dates]
    totals = await _by_day(assistant, starts)
    by_day = [ByDay(day=date.isoformat(), **totals.get(number, {})) for number, date in enumerate(dates)]
    return Spending(
        today=by_day[-1].cost,
        cap=assistant.settings.spending.max_daily_cost,
        by_day=by_day,
        by_model=[ByModel(**row) for row in await assistant.ledger.report(starts[0], "model")],
        by_source=[BySource(**row) for row in await assistant.ledger.report(starts[0], "source")],
    )


async def _by_day(assistant: Assistant, starts: list[float]) -> dict[int, dict[str, Any]]:
    """By the day's place in `starts`. Days differ in length where clocks change, so each has its own bound."""
    day = case(*((usage.c.time >= start, number) for number, start in reversed(list(enumerate(starts)))))
    sums = [func.sum(usage.c[name]).label(name) for name in ("cost", "input_tokens", "output_tokens")]
    query = select(day.label("place"), func.count().label("calls"), *sums).where(usage.c.time >= starts[0])
    return {row.place: row._asdict() for row in await assistant.database.rows(query.group_by("place"))}
