"""The text index of each database: the only SQL of a search that is not portable."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import orjson
from sqlalchemy import ARRAY, JSON, BigInteger, ColumnElement, Connection, bindparam, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement

from memory.recall.dates import ALWAYS, Period
from memory.tables.search import LEXEMES


class Clause(NamedTuple):
    term: str  # only letters and digits, so it is safe in either engine's quotes
    open_ended: bool = False


Match = Sequence[Sequence[Clause]]  # a passage must hold one clause of each group
_WANTED = """(:everyone OR audience = :audience) AND untrusted BETWEEN :least AND :most
    AND time BETWEEN :since AND :until AND traits & :without = 0"""


class Engine(Protocol):
    def counts(self, connection: Connection, clauses: Sequence[Clause]) -> list[int]:
        """How many passages hold each clause."""

    def find(self, connection: Connection, match: Match, wanted: Mapping[str, Any], *, ranked: bool) -> list[int]:
        """The best passages, or else the newest. `wanted` has the values of `_WANTED`, `known` and `limit`."""


class Sqlite:
    """Each answer is one row of JSON, because the driver gives up the interpreter's lock at every row."""

    _COUNTS = "SELECT json_group_array((SELECT count(*) FROM words WHERE words MATCH value)) FROM json_each(?)"
    _FIND = f"""SELECT json_group_array(id) FROM (
        SELECT id FROM words CROSS JOIN passages ON id = words.rowid WHERE words MATCH :match AND {_WANTED}
        AND words.rowid BETWEEN :first AND :last AND event NOT IN (SELECT value FROM json_each(:known))
        ORDER BY %s LIMIT :limit)"""
    _SPAN = "SELECT min(id), max(id) FROM passages WHERE time BETWEEN ? AND ?"

    def __init__(self) -> None:
        self._spans: dict[Period, Sequence[int]] = {ALWAYS: (0, 2**62)}  # the index skips by id, but knows no times

    def counts(self, connection: Connection, clauses: Sequence[Clause]) -> list[int]:
        listed = orjson.dumps([self._spell([[clause]]) for clause in clauses]).decode()
        return list(orjson.loads(connection.exec_driver_sql(self._COUNTS, (listed,)).scalar_one()))

    def find(self, connection: Connection, match: Match, wanted: Mapping[str, Any], *, ranked: bool) -> list[int]:
        values = {**wanted, "match": self._spell(match), "known": orjson.dumps(wanted["known"]).decode()}
        if (period := (wanted["since"], wanted["until"])) not in self._spans:
            self._spans[period] = connection.exec_driver_sql(self._SPAN, period).one()
        values["first"], values["last"] = self._spans[period]
        sql = self._FIND % ("rank" if ranked else "words.rowid DESC")
        return list(orjson.loads(connection.exec_driver_sql(sql, values).scalar_one()))

    def _spell(self, match: Match) -> str:
        groups = (" OR ".join(f'"{term}"{"*" * open_ended}' for term, open_ended in group) for group in match)
        return " AND ".join(f"({group})" for group in groups)


class Postgres:
    _COUNTS = text(
        f"""SELECT (SELECT count(*) FROM (
            SELECT FROM passages WHERE {LEXEMES} @@ CAST(clause AS tsquery) LIMIT 20000) AS held)
        FROM unnest(CAST(:clauses AS text[])) WITH ORDINALITY AS listed (clause, place) ORDER BY place"""
    )
    # A group's clauses come rarest first.
    _FIND = text(
        f"""SELECT id FROM passages WHERE {LEXEMES} @@ CAST(:match AS tsquery) AND {_WANTED}
        AND event <> ALL (CAST(:known AS bigint[])) ORDER BY (
            SELECT sum(1 + 1.0 / place) FROM unnest(CAST(:ranked AS text[])) WITH ORDINALITY AS listed (term, place)
            WHERE strpos(terms, ' ' || term) > 0) DESC, id DESC LIMIT :limit"""
    )

    def counts(self, connection: Connection, clauses: Sequence[Clause]) -> list[int]:
        return list(connection.scalars(self._COUNTS, {"clauses": [self._spell([[clause]]) for clause in clauses]}))

    def find(self, connection: Connection, match: Match, wanted: Mapping[str, Any], *, ranked: bool) -> list[int]:
        terms = [clause.term for clause in match[0]] if ranked else []
        return list(connection.scalars(self._FIND, {**wanted, "match": self._spell(match), "ranked": terms}))

    def _spell(self, match: Match) -> str:
        groups = (" | ".join(f"'{term}'{':*' * open_ended}" for term, open_ended in group) for group in match)
        return " & ".join(f"({group})" for group in groups)


class _Listed(FunctionElement[int]):
    inherit_cache = True


@compiles(_Listed)
def _spell_listed(listed: _Listed, compiler: SQLCompiler, **options: Any) -> str:
    form = "(SELECT value FROM json_each({}))" if compiler.dialect.name == "sqlite" else "(SELECT unnest({}))"
    return form.format(compiler.process(listed.clauses, **options))


def among_ids(column: ColumnElement[int]) -> ColumnElement[bool]:
    """`ids` is bound as one value, since an IN list is written out and prepared again for each length."""
    return column.bool_op("IN")(_Listed(bindparam("ids", type_=ARRAY(BigInteger).with_variant(JSON, "sqlite"))))


def engine_of(connection: Connection) -> Engine:
    return Sqlite() if connection.dialect.name == "sqlite" else Postgres()
