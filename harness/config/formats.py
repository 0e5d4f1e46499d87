"""What a config may say about each tournament format, and what each asks of a division."""

RATINGS = ("trueskill", "plackett_luce")
# By format: the keys of a division that only it takes.
FORMAT_KEYS = {
    "round_robin": (),
    "gauntlet": ("challengers",),
    "swiss": ("rounds",),
    "knockout": ("advance",),
    "ladder": ("top",),
}


def least_bots(format_name: str) -> int:
    """A round robin lets a lone bot play its own copies."""
    return 1 if format_name == "round_robin" else 2
