"""The page at which a person takes a seat."""
