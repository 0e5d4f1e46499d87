"""Which house bots there are. Reading this imports none of them."""

from typing import NamedTuple


class HouseBot(NamedTuple):
    help: str
    # For each game, the module in `harness.bots` and the class.
    classes: dict[str, str]
    # It stands in for a fingerprint, so that upgrading the harness keeps results. Raise it
    # whenever the bot's play changes.
    revision: int = 1
    efforts: range | None = None  # The values of `--effort`, if the bot takes one.


ANY_GAME = "*"

HOUSE_BOTS = {
    "random": HouseBot("any legal action", {ANY_GAME: "chance:RandomBot"}),
    "greedy": HouseBot(
        "the largest piece, towards the centre; bids below a simple estimate of worth",
        {"blokus": "blokus.simple:Greedy", "modern_art": "modern_art.simple:Greedy"},
    ),
    "expander": HouseBot("opens corners for itself", {"blokus": "blokus.simple:Expander"}),
    "blocker": HouseBot("covers the others' corners", {"blokus": "blokus.simple:Blocker"}),
    "cautious": HouseBot("buys only bargains", {"modern_art": "modern_art.simple:Cautious"}),
    "bold": HouseBot("pays up to a painting's worth", {"modern_art": "modern_art.simple:Bold"}),
    "collector": HouseBot(
        "buys and pushes the artists in its hand", {"modern_art": "modern_art.simple:Collector"}
    ),
    "strong": HouseBot(
        "searches; `--effort` from 1 to 9 sets how far",
        {"blokus": "blokus.strong:Strong", "modern_art": "modern_art.strong:Strong"},
        efforts=range(1, 10),
    ),
}
