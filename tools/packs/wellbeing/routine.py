"""The record of the morning routine. It holds dates and words from a fixed list, and so no conversation text."""

from datetime import date, timedelta
from typing import Literal

from agent.state import State
from memory.faults import Fault

Activity = Literal["run", "yoga", "walk", "cycle", "swim", "gym", "done", "rest", "clear"]
PREFIX = "wellbeing:routine:"
DAY = timedelta(days=1)


def read_day(text: str, today: date) -> date:
    week = [today - n * DAY for n in range(7)]
    names = {"": today, "today": today, "yesterday": week[1]}
    names |= {f"{day:{form}}".lower(): day for day in week for form in ("%a", "%A")}
    try:
        day = names.get(text.strip().lower()) or date.fromisoformat(text.strip())
    except ValueError:
        raise Fault("The day should be today, yesterday, a weekday, or a date such as 2027-03-04.") from None
    if day > today:
        raise Fault(f"{day} has not come yet.")
    return day


class Routine:
    def __init__(self, state: State) -> None:
        self._state = state

    async def record(self, day: date, activity: Activity) -> None:
        await self._state.set(f"{PREFIX}{day}", None if activity == "clear" else activity)

    async def on(self, day: date) -> str:
        return str(await self._state.get(f"{PREFIX}{day}", ""))

    async def report(self, today: date, goal: int) -> str:
        record = {date.fromisoformat(day): done for day, done in (await self._state.under(PREFIX)).items()}
        active = {day for day, done in record.items() if done != "rest"}
        week = [today - n * DAY for n in range(6, -1, -1)]
        before = [day - 7 * DAY for day in week]
        if record.keys().isdisjoint(week):
            return "Nothing is recorded for the last 7 days. `/routine run` or `/routine yoga yesterday` records a day."
        count = len(active.intersection(week))
        lines = [f"You kept your routine on {count} of the last 7 days; your goal is {goal}."]
        lines += ["Well done."] if count >= goal else []
        if not record.keys().isdisjoint(before):
            lines.append(f"The week before, it was {len(active.intersection(before))}.")
        last, streak = today if today in record else today - DAY, 0  # today may be yet to come
        while last - streak * DAY in active:
            streak += 1
        lines += [f"That is {streak} days in a row."] if streak > 1 else []
        return "\n".join([" ".join(lines), *(f"- {day:%a}: {record.get(day, 'no record')}" for day in week)])
