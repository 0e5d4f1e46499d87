"""Bots as processes: launching, pipes, limits, the sandbox and clean-up."""
