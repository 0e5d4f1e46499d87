"""The loop that plays, stores and resumes matches, and the planners that choose them."""
