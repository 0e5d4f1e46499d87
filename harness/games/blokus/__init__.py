"""Blokus, on bitboards."""
