"""What only several machines need."""

from sqlalchemy import Column, Double, LargeBinary, Table, Text

from memory.tables import metadata

shared_files = Table(
    "shared_files",
    metadata,
    Column("name", Text, primary_key=True),
    Column("digest", Text, nullable=False),  # empty once the file is deleted
    Column("content", LargeBinary, nullable=False),
)

reservations = Table(
    "reservations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("spender", Text, nullable=False),
    Column("cost", Double, nullable=False),
    Column("expires", Double, nullable=False),  # in case its machine dies
)
