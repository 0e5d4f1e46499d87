"""What a config may say about each tournament format, and what each asks of a division."""

RATINGS = ("trueskill", "plackett_luce")
# For each format, the keys of a division that only that format takes.
FORMAT_KEYS = {
    "round_robin": (),
    "gauntlet": ("challengers",),
    "swiss": ("rounds",),
    "knockout": ("advance",),
    "ladder": ("top",),
}


def least_bots(format_name: str) -> int:
    """Return the fewest bots that a format needs. In a round robin, a lone bot plays its copies."""
    return 1 if format_name == "round_robin" else 2
