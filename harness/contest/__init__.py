"""What a contest adds to a tournament: admitting and screening bots, and verifying results."""
