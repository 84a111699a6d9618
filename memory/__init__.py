"""The database, the event log and everything derived from it."""
