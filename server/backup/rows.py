"""Tables as JSON Lines, the same from either database."""

import re
import sys
from binascii import a2b_base64, b2a_base64
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import itemgetter
from typing import Any

import orjson
from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    Float,
    LargeBinary,
    MetaData,
    Row,
    Select,
    Table,
    case,
    column,
    create_engine,
    func,
    select,
    table,
)

from memory import migrations
from memory.tables import metadata

PIECE_BYTES = 1 << 20
MOST_VALUES = 30_000  # in one statement of SQLite's
_SEQUENCES = table("sqlite_sequence", column("name"), column("seq"))
_OWN_TABLES = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
_PLAIN_INDEXES = """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index WHERE NOT indisunique
    AND indrelid IN (SELECT to_regclass(name) FROM unnest(%(tables)s::text[]) name)"""
_NUL = re.compile(rb"(?<!\\)((?:\\\\)*)\\u0000")


def tables_at(connection: Connection, revision: str) -> list[Table]:
    """Each table comes after those that it refers to."""
    if revision == migrations.REVISIONS[-1]:
        return metadata.sorted_tables
    with create_engine("sqlite://").begin() as scratch:  # tells our tables from text indexes and other programs'
        migrations.migrate(scratch, revision)
        names = set(scratch.exec_driver_sql(_OWN_TABLES).scalars()) - {migrations.version.name}
    (older := MetaData()).reflect(connection, only=sorted(names))
    for each in (each for found in older.tables.values() for each in found.c if isinstance(each.type, JSON)):
        each.type = JSON(none_as_null=bool(each.nullable))
    return older.sorted_tables


def stream(connection: Connection, query: Select[*tuple[Any, ...]]) -> Iterator[Row[*tuple[Any, ...]]]:
    """Holds few rows at once, and only one where each is a whole file."""
    large = "content" in query.selected_columns
    with connection.execute(query.execution_options(yield_per=1 if large else 100)) as rows:
        yield from chain.from_iterable(rows.partitions())


def pieces(connection: Connection, source: Table, *, binary: bool = True) -> Iterator[bytes]:
    """At least one, even for an empty table."""
    columns = [each for each in source.c if binary or not isinstance(each.type, LargeBinary)]
    names, piece = [str(each.name) for each in columns], bytearray()
    for row in stream(connection, select(*map(_finite, columns)).order_by(*source.primary_key)):
        piece += orjson.dumps(dict(zip(names, row)), _base64, orjson.OPT_APPEND_NEWLINE)  # noqa: B905
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def insert(connection: Connection, target: Table, piece: bytes) -> None:
    """Many rows to a statement, since SQLite writes out its text index after each, and PostgreSQL is a trip away."""
    postgres, quote = connection.dialect.name == "postgresql", connection.dialect.identifier_preparer.quote
    if postgres and rb"\u0000" in piece:  # its text cannot hold that character
        piece = _NUL.sub(rb"\1\\ufffd", piece)
    parsed, width = [*map(orjson.loads, piece.splitlines())], len(target.c)
    rows = [*zip(*(_stored(each, [*map(itemgetter(each.name), parsed)]) for each in target.c), strict=True)]
    into = f"{quote(target.name)} ({', '.join(quote(each.name) for each in target.c)})"
    if postgres:
        with connection.connection.cursor().copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        return
    for start in range(0, len(rows), step := MOST_VALUES // width):
        batch = rows[start : start + step]
        places = ",".join([f"({','.join('?' * width)})"] * len(batch))
        connection.exec_driver_sql(f"INSERT INTO {into} VALUES {places}", tuple(chain.from_iterable(batch)))


@contextmanager
def indexing_afterwards(connection: Connection, tables: Sequence[str]) -> Iterator[None]:
    """PostgreSQL builds an index, above all pgvector's, far sooner than it adds to one."""
    if connection.dialect.name != "postgresql":
        yield
        return
    indexes = connection.exec_driver_sql(_PLAIN_INDEXES, {"tables": [*tables, "passage_signs"]}).all()
    for name, _ in indexes:
        connection.exec_driver_sql(f"DROP INDEX {name}")
    yield
    connection.exec_driver_sql("SET LOCAL maintenance_work_mem = '512MB'")
    connection.exec_driver_sql("SET LOCAL max_parallel_maintenance_workers = 0")  # a container has little shared memory
    for _, definition in indexes:
        connection.exec_driver_sql(definition)
    connection.exec_driver_sql("ANALYZE")


def last_id(connection: Connection, source: Table) -> int:
    """The highest that was ever given out, so that a forgotten row's id is never used again."""
    if (key := source.autoincrement_column) is None:
        return 0
    if connection.dialect.name == "sqlite":
        counter = select(_SEQUENCES.c.seq).where(_SEQUENCES.c.name == source.name)
    else:
        counter = select(func.pg_sequence_last_value(func.pg_get_serial_sequence(source.name, key.name)))
    return max(connection.scalar(counter) or 0, connection.scalar(select(func.max(key))) or 0)


def set_last_id(connection: Connection, target: Table, last: int) -> None:
    if (key := target.autoincrement_column) is None or not last:
        return
    if connection.dialect.name == "sqlite":
        connection.execute(_SEQUENCES.delete().where(_SEQUENCES.c.name == target.name))
        connection.execute(_SEQUENCES.insert().values(name=target.name, seq=last))
    else:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(target.name, key.name), last)))


def _finite(source: Column[Any]) -> ColumnElement[Any]:
    """JSON has no infinity."""
    if not isinstance(source.type, Float):
        return source
    most = sys.float_info.max
    return case((source > most, most), (source < -most, -most), else_=source)


def _base64(binary: bytes) -> str:
    return b2a_base64(binary, newline=False).decode()


def _stored(target: Column[Any], values: list[Any]) -> list[Any]:
    if isinstance(target.type, LargeBinary):
        return [None if value is None else a2b_base64(value) for value in values]
    if isinstance(kind := target.type, JSON):
        return [None if value is None and kind.none_as_null else orjson.dumps(value).decode() for value in values]
    return values
