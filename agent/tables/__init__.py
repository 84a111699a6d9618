"""This floor's tables, one file to a subject."""
