"""Decides who plays whom, and carries a tournament or a comparison from start to end."""
