"""The full-text index. Triggers keep it in step with the log, so no writer can forget to."""

from memory.tables import RAW_DDL

_SEARCHED = "kind IN ('message', 'attachment', 'reply', 'fact', 'note', 'document')"
_ADD = f"INSERT INTO words (rowid, text) SELECT new.id, new.text WHERE new.{_SEARCHED};"
_REMOVE = f"INSERT INTO words (words, rowid, text) SELECT 'delete', old.id, old.text WHERE old.{_SEARCHED};"

for statement in (
    "CREATE VIRTUAL TABLE words USING fts5(text, content='', tokenize='porter unicode61 remove_diacritics 2')",
    f"CREATE TRIGGER words_insert AFTER INSERT ON events BEGIN {_ADD} END",
    f"CREATE TRIGGER words_delete AFTER DELETE ON events BEGIN {_REMOVE} END",
    f"CREATE TRIGGER words_update AFTER UPDATE OF text ON events BEGIN {_REMOVE} {_ADD} END",
):
    RAW_DDL.append(("sqlite", statement))
