"""Stores results in SQLite, and the files of bots' versions in a folder beside the database."""
