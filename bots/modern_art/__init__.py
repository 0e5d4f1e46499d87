"""House bots for Modern Art."""
