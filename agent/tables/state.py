from sqlalchemy import JSON, Column, Table, Text

from memory.tables import metadata

state = Table(
    "state",
    metadata,
    Column("key", Text, primary_key=True),
    Column("value", JSON, nullable=False),
)
