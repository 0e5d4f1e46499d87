"""Reads configs and bot.yaml files as people really write them, and lists every error."""
