"""Interactive browsing, by an agent in Browser Use's cloud."""

import logging
from functools import partial
from typing import Annotated, Any

from pydantic import Field, PositiveFloat

from agent.api import Api, ApiFault
from agent.policy import Who
from agent.settings import Dollars, Url
from agent.tool import Tool
from memory.section import Section
from tools import Result, Risk, tool
from tools.polling import poll

logger = logging.getLogger(__name__)
ENDED = ("completed", "failed", "cancelled")


class BrowserSettings(Section):
    api_key: str = Field(repr=False)
    base_url: Url
    max_cost: Annotated[Dollars, Field(gt=0)]
    seconds: PositiveFloat


class Browser:
    def __init__(self, settings: BrowserSettings) -> None:
        self._settings = settings
        headers = {"X-Browser-Use-API-Key": settings.api_key}
        self.api = Api("Browser Use", settings.base_url, headers, "BROWSER_USE_API_KEY")

    def tool(self) -> Tool:
        limit = self._settings.max_cost

        @tool(risk=Risk.WRITE_HIGH, reach=Who.OWNER, cost=limit, seconds=self._settings.seconds)
        async def browse(task: Annotated[str, Field(min_length=1, max_length=20_000)]) -> Result:
            """Have a cloud browser click and fill in forms. Slow and paid: use fetch_url to read a page."""
            started = await self.api.json("POST", "/runs", json={"task": task, "maxCostUsd": limit})
            run = await self._follow(f"/runs/{started['id']}")
            cost = None if run.get("totalCostUsd") is None else float(run["totalCostUsd"])
            if run["status"] != "completed":
                told = f"The browser's run ended as {run['status']}. {run.get('error') or ''}"
                return Result(told, failed=True, cost=cost)
            return Result(
                str(run.get("result") or run.get("output") or "It finished, and reported nothing."), cost=cost
            )

        return browse

    async def check(self) -> str:
        await self.api.request("GET", "/runs", params={"limit": 1})
        return "Browser Use takes its key"

    async def _follow(self, path: str) -> Any:
        try:
            await poll(partial(self.api.json, "GET", f"{path}/status"), lambda state: state["status"] in ENDED)
        except BaseException:  # /stop and the time limit too: a run that is left alone goes on acting and spending
            try:
                await self.api.request("POST", f"{path}/cancel", timeout=5)
            except ApiFault as fault:
                logger.warning("A browser run could not be cancelled (status %s)", fault.status)
            raise
        return await poll(partial(self.api.json, "GET", path), bool)
