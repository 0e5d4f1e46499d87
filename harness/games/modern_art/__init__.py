"""Modern Art, the auction game."""
