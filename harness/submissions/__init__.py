"""From what a student handed in to a tidy folder, its program and its packages."""
