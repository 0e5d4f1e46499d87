"""Finds the decisions that lose, and retests a bot on them. See docs/statistics.md."""
