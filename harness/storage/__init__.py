"""What has been played, in SQLite and in files."""
