"""What has been played: the SQLite store, ratings, leaderboards and statistics."""
