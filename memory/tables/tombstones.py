from sqlalchemy import Column, Integer, Table, Text

from memory.tables import metadata

tombstones = Table(
    "tombstones",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("words", Integer, nullable=False),  # how long the phrase was; 0 for a thread
    Column("hint", Integer, nullable=False),  # a few bits of its first word, so that most text needs no hashing
)
