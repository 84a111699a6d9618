from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
import time_machine
from prometheus_client.parser import text_string_to_metric_families

from agent.tables.usage import usage

ZONE = ZoneInfo("Asia/Kathmandu")


@pytest.fixture(autouse=True)
def far_from_midnight():
    with time_machine.travel(datetime.now(ZONE).replace(hour=12)):
        yield


async def spend(app, moment, cost, model="m", source="chat"):
    row = {"time": moment.timestamp(), "model": model, "role": "agent", "source": source, "spender": "chat"}
    row |= {"thread": "", "input_tokens": 10, "cached_tokens": 0, "output_tokens": 2, "cost": cost}
    await app.assistant.database.write(lambda connection: connection.execute(usage.insert(), row).close())


async def test_usage_counts_days_in_the_owners_zone(app, each_database):
    await app.start(OWNER_TIMEZONE=ZONE.key, MAX_DAILY_COST="7")
    midnight = datetime.now(ZONE).replace(hour=0, minute=0, second=0, microsecond=0)
    await spend(app, midnight, 0.25)
    await spend(app, midnight - timedelta(seconds=1), 1, model="dear", source="job")
    await spend(app, midnight - timedelta(days=2, seconds=1), 100)

    report = await app.get("/usage", days=3)

    assert (report["today"], report["cap"]) == (0.25, 7)
    assert [day["cost"] for day in report["by_day"]] == [0, 1, 0.25]
    today = {"day": midnight.date().isoformat(), "cost": 0.25, "calls": 1, "input_tokens": 10, "output_tokens": 2}
    assert report["by_day"][-1] == today
    assert [(row["model"], row["cost"]) for row in report["by_model"]] == [("dear", 1), ("m", 0.25)]
    assert [row["source"] for row in report["by_source"]] == ["job", "chat"]
    assert len((await app.get("/usage", days=366))["by_day"]) == 366
    for days in ("0", "367", "week"):
        answer = await app.http.get("/usage", params={"days": days})
        assert answer.status_code == 422 and answer.json()["detail"].startswith("days:")


async def test_metrics_are_read_by_the_official_parser(app):
    await app.start(OWNER_TIMEZONE=ZONE.key)
    odd = 'a "model"\\n\nwith {odd}, marks\\'
    await spend(app, datetime.now(ZONE), 0.5, model=odd)

    families = text_string_to_metric_families((await app.http.get("/metrics")).text)
    values = {(s.name, *sorted(s.labels.values())): s.value for family in families for s in family.samples}

    assert values["famulus_cost_dollars_total", odd, "chat"] == values["famulus_spent_today_dollars",] == 0.5
    assert values["famulus_tokens_total", odd, "chat", "input"] == 10
    assert (values["famulus_waiting", "messages"], values["famulus_service_up", "outbox"]) == (0, 1)
