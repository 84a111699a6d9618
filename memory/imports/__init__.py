"""Turns notes, memory folders and chat exports into events.

`files` lists a source, `reader` turns its files into items, and `importer` stores those in batches.
"""
