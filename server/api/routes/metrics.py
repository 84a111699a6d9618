from collections.abc import Iterator, Mapping, Sequence

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse

from agent.health import health
from server.api.shared import assistant_of

router = APIRouter(tags=["State"])
Sample = tuple[Mapping[str, str], float]
ESCAPES = str.maketrans({"\\": r"\\", '"': r"\"", "\n": r"\n"})


@router.get("/metrics", response_class=PlainTextResponse)
async def read_metrics(request: Request) -> PlainTextResponse:
    """Spending, queues, channels and services, in Prometheus's text format."""
    assistant = assistant_of(request)
    state, rows = await health(assistant), await assistant.ledger.report(0, "model", "source")
    today = sum(row["cost"] for row in await assistant.ledger.report(assistant.ledger.midnight(), "spender"))
    used = [({"model": row["model"], "source": row["source"]}, row) for row in rows]
    kinds = ("input", "cached", "output")
    families: dict[tuple[str, str], Sequence[Sample]] = {
        ("calls_total", "Calls to models and paid tools."): [(labels, row["calls"]) for labels, row in used],
        ("cost_dollars_total", "What they cost."): [(labels, row["cost"]) for labels, row in used],
        ("tokens_total", "The tokens that they used."): [
            (labels | {"kind": kind}, row[f"{kind}_tokens"]) for labels, row in used for kind in kinds
        ],
        ("spent_today_dollars", "Since the owner's midnight."): [({}, today)],
        ("daily_cap_dollars", "Where model calls stop."): [({}, assistant.settings.spending.max_daily_cost)],
        ("waiting", "What waits in each queue."): [({"queue": name}, n) for name, n in state["queues"].items()],
        ("channel_up", "1 while a channel listens."): _up("channel", state["channels"]),
        ("service_up", "1 unless a background service is failing."): _up("service", state["services"]),
    }
    lines = (line for (name, summary), samples in families.items() for line in _family(name, summary, samples))
    return PlainTextResponse("".join(lines), media_type="text/plain; version=0.0.4")


def _up(label: str, states: Mapping[str, str]) -> list[Sample]:
    return [({label: name}, state == "ok") for name, state in states.items()]


def _family(name: str, summary: str, samples: Sequence[Sample]) -> Iterator[str]:
    yield f"# HELP famulus_{name} {summary}\n"
    yield f"# TYPE famulus_{name} {'counter' if name.endswith('_total') else 'gauge'}\n"
    for labels, value in samples:
        pairs = ",".join(f'{label}="{text.translate(ESCAPES)}"' for label, text in labels.items())
        yield f"famulus_{name}{f'{{{pairs}}}' if pairs else ''} {float(value)}\n"
