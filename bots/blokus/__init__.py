"""House bots for Blokus."""
