"""Finds the decisions that lose, and asks a bot them again. docs/statistics.md has the method."""
