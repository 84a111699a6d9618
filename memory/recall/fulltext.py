"""Finds passages by their terms, at a cost that does not grow with how common those are."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from memory.recall.dates import ALWAYS, Period
from memory.recall.engines import Clause, Match, engine_of
from memory.recall.query import Query, Scope, prefix

MOST_COMMON = 3


class FullText:
    """One query's use of the index. It has at most `effort` matches ranked, and none with a trait in `without`."""

    def __init__(self, connection: Connection, query: Query, scope: Scope, effort: int, without: int) -> None:
        self._connection, self._engine, self._scope = connection, engine_of(connection), scope
        self._wanted = {**scope.parameters, "known": list(scope.known), "without": without}
        exact = [Clause(term) for term in query.terms]
        akin = [Clause(prefix(term) or term, bool(prefix(term))) for term in query.terms]
        clauses = list(dict.fromkeys(exact + akin))
        counts = dict(zip(clauses, self._engine.counts(connection, clauses), strict=True))
        self.counts = [counts[clause] for clause in akin]  # for each term, the passages that hold it or its kin
        wider = [kin for own, kin in zip(exact, akin, strict=True) if counts[kin] > counts[own]]
        self._rare: list[Clause] = []
        self._common: list[Clause] = []
        for clause in sorted(filter(counts.get, dict.fromkeys(exact + wider)), key=counts.__getitem__):
            effort -= counts[clause]
            (self._rare if effort >= 0 else self._common).append(clause)

    def best(self, limit: int, during: Period = ALWAYS) -> list[int]:
        wanted = {"since": during[0], "until": during[1], "least": False, "most": self._scope.untrusted}
        rare, common = self._rare, self._common[:MOST_COMMON]
        ids = self._find([rare], limit, wanted, ranked=True) if rare else []
        if common and len(ids) == limit:  # these are too many to rank, so take the newest in which terms meet
            return self._find([rare, common], limit // 2, wanted) + ids
        if common:
            together = self._find([[clause] for clause in common], limit, wanted)
            return ids + (together or self._find([common], limit - len(ids), wanted))
        return ids

    def untrusted(self, limit: int) -> list[int]:
        """The newest such matches. They are only counted, so their order does not matter."""
        match = [self._rare] if self._rare else [[clause] for clause in self._common[:MOST_COMMON]]
        wanted = {"since": ALWAYS[0], "until": ALWAYS[1], "least": True, "most": True}
        return self._find(match, limit, wanted) if match else []

    def _find(self, match: Match, limit: int, wanted: Mapping[str, Any], *, ranked: bool = False) -> list[int]:
        return self._engine.find(self._connection, match, {**self._wanted, **wanted, "limit": limit}, ranked=ranked)
