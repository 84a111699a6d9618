"""This floor's tables, one file to a subject. Other floors add theirs to the same metadata."""

from sqlalchemy import BigInteger, Integer, MetaData

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# SQLite numbers rows by itself only in a column declared INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")

# What SQLAlchemy cannot express, such as triggers and text indexes: (dialect, statement), run after the tables exist.
RAW_DDL: list[tuple[str, str]] = metadata.info.setdefault("raw_ddl", [])
