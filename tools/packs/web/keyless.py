"""Wraps ddgs, which reads the result pages of public search engines."""

from typing import Any

from ddgs.base import BaseSearchEngine
from ddgs.ddgs import DDGS
from ddgs.exceptions import DDGSException

from memory.faults import Fault

TIMEOUT_SECONDS = 10


class _Search(DDGS):
    def __init__(self, url: str) -> None:
        super().__init__(timeout=TIMEOUT_SECONDS)
        self._url = url

    def _get_engines(self, category: str, backend: str) -> list[BaseSearchEngine[Any]]:
        """ddgs has no setting for an engine's address."""
        if not self._url:
            return super()._get_engines(category, backend)
        (engine,) = super()._get_engines(category, "duckduckgo")
        vars(engine)["search_url"] = f"{self._url}/html/"
        return [engine]


def search(query: str, most: int, engines: str, duckduckgo_url: str) -> list[tuple[str, str, str]]:
    try:
        found = _Search(duckduckgo_url).text(query, max_results=most, backend=engines)
    except DDGSException:  # it cannot tell an engine that refuses from one that finds nothing
        raise Fault(
            "The search engines found nothing, or did not answer; try other words, or set TAVILY_API_KEY."
        ) from None
    return [(each["title"], each["href"], each["body"]) for each in found]
