"""Finds passages by their terms. This is the only SQL of a search that is SQLite's own."""

from dataclasses import dataclass

import orjson
from sqlalchemy import Connection

from memory.recall.query import Query, Scope, prefix

# Each answer is one row of JSON, because the driver gives up the interpreter's lock at every row.
_COUNTS = "SELECT json_group_array((SELECT count(*) FROM words WHERE words MATCH value)) FROM json_each(?)"
_MATCHES = """SELECT json_group_array(id) FROM (
    SELECT id FROM words CROSS JOIN passages ON id = words.rowid
    WHERE words MATCH :match AND (:everyone OR audience = :audience) AND untrusted BETWEEN :least AND :most
    AND time BETWEEN :since AND :until AND traits & :without = 0
    AND event NOT IN (SELECT value FROM json_each(:known)) ORDER BY {} LIMIT :limit)"""
_BEST, _NEWEST = _MATCHES.format("rank"), _MATCHES.format("words.rowid DESC")
ALWAYS = (-1e18, 1e18)


@dataclass
class FullText:
    """One query's use of the index. Ranking costs time for each match, so it ranks about `effort` of them at most."""

    connection: Connection
    query: Query
    scope: Scope
    effort: int

    def __post_init__(self) -> None:
        exact = {term: f'"{term}"' for term in self.query.terms}
        akin = {term: f'"{prefix(term)}"*' if prefix(term) else clause for term, clause in exact.items()}
        clauses = list(dict.fromkeys([*exact.values(), *akin.values()]))
        found = self.connection.exec_driver_sql(_COUNTS, (orjson.dumps(clauses).decode(),)).scalar_one()
        counts = dict(zip(clauses, orjson.loads(found), strict=True))
        self.counts = [counts[clause] for clause in exact.values()]  # for each term, the passages that hold it
        self.kin_counts = [counts[clause] for clause in akin.values()]
        self._rare: list[str] = []
        self._common: list[str] = []
        wider = [clause for term, clause in akin.items() if counts[clause] > counts[exact[term]]]
        spent = 0
        for clause in sorted(dict.fromkeys([*exact.values(), *wider]), key=counts.__getitem__):
            if counts[clause]:
                spent += counts[clause]
                (self._rare if spent <= self.effort else self._common).append(clause)

    def best(
        self, limit: int, *, during: tuple[float, float] = ALWAYS, without: int = 0, withheld: bool = False
    ) -> list[int]:
        """Passages in scope that have none of the traits `without`; or, if `withheld`, the untrusted ones."""
        scope, rare, common = self.scope, " OR ".join(self._rare), self._common[:3]
        values = {**scope.parameters, "limit": limit, "without": without}
        values |= {"least": withheld, "most": withheld or scope.untrusted, "since": during[0], "until": during[1]}
        values["known"] = orjson.dumps(list(scope.known)).decode()

        def run(sql: str, match: str) -> list[int]:
            found = self.connection.exec_driver_sql(sql, {**values, "match": match}).scalar_one()
            return list(orjson.loads(found))

        ids = run(_BEST, rare) if rare else []
        if common:  # too many to rank: the newest passages in which they meet
            either = " OR ".join(common)
            ids += run(_NEWEST, f"({rare}) AND ({either})")[: limit // 2] if rare else []
            ids += (run(_NEWEST, " AND ".join(common)) or run(_NEWEST, either))[: max(limit // 2, limit - len(ids))]
        return ids
