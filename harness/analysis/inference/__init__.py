"""Pure statistics: strengths, their uncertainty, sequential comparison and ladder pairing."""
