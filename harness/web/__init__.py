"""The web pages: a static report, a live server, and one match as a single file."""
