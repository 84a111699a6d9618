from sqlalchemy import Column, Double, Integer, Table, Text

from memory.tables import Id, metadata

usage = Table(
    "usage",
    metadata,
    Column("id", Id, primary_key=True),
    Column("time", Double, nullable=False, index=True),
    Column("model", Text, nullable=False),  # or the name of a paid tool
    Column("role", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("spender", Text, nullable=False),
    Column("thread", Text, nullable=False, index=True),
    Column("input_tokens", Integer, nullable=False),
    Column("cached_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    Column("cost", Double, nullable=False),
)
