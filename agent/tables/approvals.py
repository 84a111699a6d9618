from sqlalchemy import JSON, Boolean, Column, Double, Table, Text

from memory.tables import Id, metadata

approvals = Table(
    "approvals",
    metadata,
    Column("id", Id, primary_key=True),
    Column("thread", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("arguments", JSON, nullable=False),
    Column("scope", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("tainted", Boolean, nullable=False),
    Column("by_model", Boolean, nullable=False),  # then the model hears the outcome; else the person does
    Column("expires", Double, nullable=False),
    Column("state", Text, nullable=False, index=True),
    sqlite_autoincrement=True,
)

grants = Table(
    "grants",
    metadata,
    Column("id", Id, primary_key=True),
    Column("tool", Text, nullable=False),
    Column("scope", Text, nullable=False),  # a whole command can be too long for an index
)
