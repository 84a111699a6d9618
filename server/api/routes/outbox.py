from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from sqlalchemy import func, select

from agent.outbox import Delivery
from agent.tables.outbox import outbox
from memory.tables.log import events
from server.api.shared import assistant_of

router = APIRouter(tags=["State"])
SHOWN_CHARS = 500


@router.get("/outbox/failures", response_model=None)
async def list_failures(request: Request, limit: Annotated[int, Query(ge=1, le=1000)] = 50) -> list[dict[str, Any]]:
    """Messages that failed, may not have arrived, went stale, or wait for another attempt. Newest first."""
    given_up = outbox.c.state.in_((Delivery.FAILED, Delivery.UNKNOWN, Delivery.DROPPED))
    retrying = (outbox.c.state == Delivery.WAITING) & outbox.c.error.is_not(None)
    first_pieces = select(func.min(outbox.c.id)).where(given_up | retrying).group_by(outbox.c.event)
    query = select(
        *outbox.c["channel", "address", "state", "attempts", "error"],
        events.c.thread.label("thread_id"),
        events.c.time,
        func.substr(events.c.text, 1, SHOWN_CHARS).label("text"),
    ).join_from(outbox, events)
    query = query.where(outbox.c.id.in_(first_pieces)).order_by(outbox.c.id.desc()).limit(limit)
    rows = await assistant_of(request).database.rows(query)
    return [{**row._asdict(), "time": datetime.fromtimestamp(row.time, UTC)} for row in rows]
