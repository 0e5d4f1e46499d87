"""What a bot is: a source gives a `Snapshot`, and `install` makes it a `Program`."""
