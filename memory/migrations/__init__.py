"""Brings a database to the current schema. Alembic is slow to import, so it is loaded only to migrate."""

import re
from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, PrimaryKeyConstraint, String, Table, inspect, select

from memory.discovery import submodules
from memory.faults import Fault
from memory.tables import RAW_DDL, metadata

FOLDER = Path(__file__).parent
REVISIONS = tuple(sorted(path.name.split("_")[0] for path in (FOLDER / "versions").glob("*.py")))

version = Table(
    "alembic_version",
    MetaData(),
    Column("version_num", String(32), nullable=False),
    PrimaryKeyConstraint("version_num", name="alembic_version_pkc"),
)


class Outdated(Fault):
    """The database needs `migrate`, which is not to be run before a backup."""


def stored_revision(connection: Connection) -> str | None:
    """None for an empty database. One from a newer release is refused."""
    revision = connection.scalar(select(version)) if inspect(connection).has_table(version.name) else None
    if revision and revision not in REVISIONS:
        raise Fault(f"The database was written by a newer Famulus (format {revision}); upgrade Famulus to open it.")
    return revision


def bring_up_to_date(connection: Connection) -> None:
    """Makes the schema in an empty database, and raises `Outdated` for an older one."""
    submodules("memory.tables")
    revision = stored_revision(connection)
    if revision is None:  # a test holds that this makes the same schema as the migrations do
        metadata.create_all(connection, checkfirst=False)
        for dialect, statement in RAW_DDL:
            if dialect == connection.dialect.name:
                connection.exec_driver_sql(statement)
        version.create(connection)
        connection.execute(version.insert().values(version_num=REVISIONS[-1]))
    elif revision != REVISIONS[-1]:
        raise Outdated(f"The database is in an older format ({revision}); start Famulus once to upgrade it.")


def drop_schema(connection: Connection) -> None:
    """Undoes `bring_up_to_date`, on PostgreSQL."""
    script = "\n".join(statement for dialect, statement in RAW_DDL if dialect == connection.dialect.name)
    for kind, name in re.findall(r"CREATE (TABLE|FUNCTION) (\w+)", script):
        connection.exec_driver_sql(f"DROP {kind} {name} CASCADE")
    metadata.drop_all(connection, checkfirst=False)
    version.drop(connection)


def migrate(connection: Connection, revision: str = "head") -> None:
    """On SQLite, foreign keys must be off: altering a table drops the old one, and that would cascade."""
    from alembic import command, config  # noqa: PLC0415

    settings = config.Config(attributes={"connection": connection})
    settings.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(settings, revision)
