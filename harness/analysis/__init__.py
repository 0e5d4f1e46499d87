"""Leaderboards and statistics, worked out from stored results."""
