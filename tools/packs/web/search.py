"""`web_search`, through whichever provider is configured."""

import asyncio
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from agent.api import Api
from agent.assistant import Assistant
from agent.ledger import Account, Usage
from agent.policy import Who
from agent.settings import Dollars, Url
from agent.tool import Tool
from memory.discovery import load
from memory.section import Section
from tools import Context, Fault, Risk, tool

RESULTS = 6
SNIPPET_CHARS = 500
QUERY_CHARS = 400
Found = list[tuple[str, str, str]]  # title, link, snippet


class Provider(Section):
    api_key: str = Field(repr=False)
    base_url: Url
    cost: Dollars


class SearchSettings(Section):
    provider: Annotated[Literal["auto", "ddgs", "tavily", "exa"], BeforeValidator(lambda name: str(name).lower())]
    engines: str
    duckduckgo_url: Url
    tavily: Provider
    exa: Provider

    @model_validator(mode="after")
    def _has_its_key(self) -> Self:
        if self.chosen != "ddgs" and not self.paid.api_key:
            raise ValueError(f"searching with {self.chosen} needs {self.chosen.upper()}_API_KEY")
        return self

    @property
    def chosen(self) -> str:
        if self.provider != "auto":
            return self.provider
        return "tavily" if self.tavily.api_key else "exa" if self.exa.api_key else "ddgs"

    @property
    def paid(self) -> Provider:
        return self.tavily if self.chosen == "tavily" else self.exa

    def api(self) -> Api:
        key = self.paid.api_key
        headers = {"Authorization": f"Bearer {key}"} if self.chosen == "tavily" else {"x-api-key": key}
        return Api(self.chosen.title(), self.paid.base_url, headers, f"{self.chosen.upper()}_API_KEY")


def search_tool(assistant: Assistant, settings: SearchSettings, api: Api) -> Tool:
    async def paid_search(query: str, account: Account) -> Found:
        """The cost is counted here, and not declared, so that a search never waits for approval."""
        cost = settings.paid.cost
        body = (
            {"max_results": RESULTS, "search_depth": "basic"}
            if settings.chosen == "tavily"
            else {"numResults": RESULTS, "contents": {"text": {"maxCharacters": SNIPPET_CHARS}}}
        )
        async with assistant.ledger.reserve(account, cost, cost):
            reply = await api.json("POST", "/search", json={"query": query, **body})
            cost = (reply.get("costDollars") or {}).get("total", cost)
            assistant.ledger.record(account, "web_search", "tool", Usage(cost=cost))
        return [
            (each.get("title") or "", each["url"], each.get("content") or each.get("text") or "")
            for each in reply["results"]
        ]

    @tool(risk=Risk.READ, outward=False, core=True, reach=Who.MEMBER)
    async def web_search(context: Context, query: str) -> str:
        """Search the web."""
        if not 0 < len(query := assistant.secrets.mask(query).strip()) <= QUERY_CHARS:
            raise Fault(f"A search needs a query of 1 to {QUERY_CHARS} characters.")
        if settings.chosen == "ddgs":
            keyless = await load("tools.packs.web.keyless")
            found = await asyncio.to_thread(keyless.search, query, RESULTS, settings.engines, settings.duckduckgo_url)
        else:
            found = await paid_search(query, Account.of(context.thread, context.profile.budget, "tool"))
        entries = (f"{title}\n{link}\n{' '.join(text.split())[:SNIPPET_CHARS]}".strip() for title, link, text in found)
        return "\n\n".join(entries) or "No results."

    return web_search
