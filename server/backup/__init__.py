"""Work on a whole home: backup, restore, export, upgrade and encryption. All of it blocks."""
