"""What a call costs. Prices come from litellm's bundled table, read without importing litellm."""

import importlib.util
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from agent.ledger import Usage
from agent.models.catalog import FREE, Target

TABLE = "model_prices_and_context_window_backup.json"


@dataclass(frozen=True, slots=True)
class Price:
    """Dollars a token."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def usage(self, reported: Mapping[str, Any]) -> Usage:
        """The provider's own figure for the cost wins."""
        sent, written = reported.get("prompt_tokens") or 0, reported.get("completion_tokens") or 0
        cached = (reported.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        stored = reported.get("cache_creation_input_tokens") or 0
        cost = reported.get("cost")
        if not isinstance(cost, int | float):
            fresh = max(sent - cached - stored, 0)
            cost = fresh * self.input + cached * self.cache_read + stored * self.cache_write + written * self.output
        return Usage(sent, cached, written, cost)


CAUTIOUS = Price(5e-6, 25e-6, 5e-6, 6.25e-6)  # a large model's, for one that the table lacks


def price_of(target: Target) -> Price:
    if target.provider in FREE:
        return Price(0, 0, 0, 0)
    maker = target.model.rpartition("/")[2]
    return next(filter(None, map(_listed, (str(target), target.model, maker, maker.replace(".", "-")))), CAUTIOUS)


@cache
def _listed(name: str) -> Price | None:
    """Decoding one entry takes a millisecond; decoding all 5 MB would hold up the first reply."""
    spec = importlib.util.find_spec("litellm")
    assert spec and spec.origin
    table, heading = Path(spec.origin).with_name(TABLE).read_bytes(), f'"{name}": '.encode()
    if (place := table.find(heading + b"{")) < 0:
        return None
    start = place + len(heading)
    entry = json.JSONDecoder().raw_decode(table[start : start + 50_000].decode(errors="ignore"))[0]
    output = entry.get("output_cost_per_token") or 0
    if (each := entry.get("input_cost_per_token")) and (output or entry.get("mode") == "embedding"):
        read, write = entry.get("cache_read_input_token_cost"), entry.get("cache_creation_input_token_cost")
        return Price(each, output, read or each, write or each)
    return None
