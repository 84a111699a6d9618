"""What has been imported. These tables hold counts, hashes and the path that the owner gave, never imported text."""

from sqlalchemy import JSON, Column, Double, ForeignKey, Table, Text

from memory.tables import Id, metadata
from memory.tables.log import events

imports = Table(
    "imports",
    metadata,
    Column("id", Id, primary_key=True),  # its events carry this in data["import"]
    Column("kind", Text, nullable=False),
    Column("path", Text, nullable=False, unique=True),
    Column("state", Text, nullable=False),
    Column("updated", Double, nullable=False),
    Column("counts", JSON, nullable=False),  # of its latest run
    sqlite_autoincrement=True,
)

import_files = Table(
    "import_files",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("import_id", ForeignKey(imports.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("stamp", Text, nullable=False),
    # One of the file's events. Once that is gone, as after a reset, the stamp no longer vouches for the file.
    Column("witness", ForeignKey(events.c.id, ondelete="SET NULL"), index=True),
)
