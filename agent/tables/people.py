from sqlalchemy import Column, Double, Integer, Table, Text

from memory.tables import Id, metadata

# Everyone, and every group, that a channel has had to tell apart.
people = Table(
    "people",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("address", Text, primary_key=True),
    Column("standing", Text, nullable=False),
    Column("name", Text, nullable=False, default=""),
    Column("handle", Text, nullable=False, default=""),
    Column("moved_to", Text),  # a group's newer address; its threads and its memory keep the first
    Column("wrong_tries", Integer, nullable=False, default=0),
    Column("last_try", Double, nullable=False, default=0),
)

# Pairing codes that have not been used.
codes = Table(
    "codes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("digest", Text, nullable=False, unique=True),
    Column("standing", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("expires", Double, nullable=False),
    sqlite_autoincrement=True,
)
