"""Tables as JSON Lines, the same from either database."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator
from typing import Any

from sqlalchemy import (
    JSON,
    Connection,
    LargeBinary,
    MetaData,
    Row,
    Select,
    Table,
    column,
    create_engine,
    func,
    select,
    table,
)

from memory import migrations
from memory.tables import metadata

PIECE_BYTES = 1 << 20
_SEQUENCES = table("sqlite_sequence", column("name"), column("seq"))
_OWN_TABLES = "SELECT name FROM pragma_table_list WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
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
    large = any(each.name == "content" for each in query.selected_columns)
    with connection.execute(query.execution_options(yield_per=1 if large else 100)) as rows:
        yield from rows


def line(row: dict[str, Any]) -> bytes:
    return json.dumps(row, ensure_ascii=False, default=lambda binary: b64encode(binary).decode()).encode() + b"\n"


def pieces(connection: Connection, source: Table) -> Iterator[bytes]:
    """At least one, even for an empty table."""
    piece = bytearray()
    for row in stream(connection, select(source).order_by(*source.primary_key)):
        piece += line(row._asdict())
        if len(piece) >= PIECE_BYTES:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)


def insert(connection: Connection, target: Table, piece: bytes) -> None:
    if connection.dialect.name == "postgresql" and rb"\u0000" in piece:  # its text cannot hold that character
        piece = _NUL.sub(rb"\1\\ufffd", piece)
    rows = [json.loads(text) for text in piece.splitlines()]
    for name in (each.name for each in target.c if isinstance(each.type, LargeBinary)):
        for row in rows:
            row[name] = None if row[name] is None else b64decode(row[name])
    if rows:
        connection.execute(target.insert(), rows)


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
