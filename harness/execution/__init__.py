"""Plays matches on workers, here or on a cluster, and hands back the results in order."""
