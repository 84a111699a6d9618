"""Writes the first migration again from the tables. Only for a schema that has never been released."""

import subprocess
import sys
from pathlib import Path

from alembic.autogenerate import produce_migrations, render_python_code
from alembic.migration import MigrationContext
from sqlalchemy import create_engine

sys.path.insert(0, str(Path(__file__).parents[1]))

from memory.discovery import submodules
from memory.migrations import FOLDER
from memory.tables import RAW_DDL, metadata

submodules("memory.tables")
submodules("agent.tables")
with create_engine("sqlite://").connect() as connection:
    operations = produce_migrations(MigrationContext.configure(connection), metadata).upgrade_ops
body = "\n".join(line for line in render_python_code(operations).splitlines() if "# ###" not in line)
path = FOLDER / "versions/0001_first.py"
path.write_text(f'''"""The first schema."""

# ruff: noqa: E501
import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

RAW_DDL = {RAW_DDL!r}


def upgrade() -> None:
{body}
    connection = op.get_bind()
    for dialect, statement in RAW_DDL:
        if dialect == connection.dialect.name:
            connection.exec_driver_sql(statement)
''')
subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)
