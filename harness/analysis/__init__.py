"""What the results say: ratings, leaderboards and statistics."""
