"""On PostgreSQL, each process marks its latest write, to learn what became of a commit whose answer was lost."""

from memory.tables import RAW_DDL

RAW_DDL.append(("postgresql", "CREATE TABLE latest_writes (writer text PRIMARY KEY, mark bigint NOT NULL)"))
