"""One loop that plans, dispatches, stores and resumes, and its planners."""
