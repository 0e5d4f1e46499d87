"""Versions of bots. A `Source` gives a `Snapshot`, and `install` makes that a `Program`."""
