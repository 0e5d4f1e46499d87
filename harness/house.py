"""Lists the house bots, which come with the harness, without importing any of them."""

from collections.abc import Mapping
from typing import NamedTuple


class HouseParam(NamedTuple):
    """A house bot's parameter: its default, its range, and the game that it is for."""

    value: float
    min: float
    max: float
    game: str


class HouseBot(NamedTuple):
    """What the harness knows about a house bot without importing it."""

    help: str
    # For each game, the module in `harness.bots` and the class.
    classes: dict[str, str]
    # A house bot's version is this number and not a hash of its files, so that upgrading the
    # harness keeps its results. Raise it whenever the bot's play changes.
    revision: int = 1
    efforts: range | None = None  # The values of `--effort`, if the bot takes one.
    params: Mapping[str, HouseParam] = {}  # The values are those that its classes default to.

    @property
    def defaults(self) -> dict[str, float]:
        """The default value of each parameter, by name."""
        return {name: param.value for name, param in self.params.items()}


ANY_GAME = "*"  # The key in `classes` of a class that plays every game.

HOUSE_BOTS = {
    "random": HouseBot("any legal action", {ANY_GAME: "chance:RandomBot"}),
    "greedy": HouseBot(
        "the largest piece, toward the center; bids below a simple estimate of worth",
        {"blokus": "blokus.simple:Greedy", "modern_art": "modern_art.simple:Greedy"},
        params={
            "square_worth": HouseParam(100.0, 0.0, 100.0, "blokus"),
            "centre_pull": HouseParam(0.5, 0.0, 5.0, "blokus"),
            "share": HouseParam(0.7, 0.3, 1.0, "modern_art"),
            "raise_by": HouseParam(0.25, 0.0, 1.0, "modern_art"),
        },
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
        params={
            "room": HouseParam(1.0, 0.3, 2.0, "blokus"),
            "urgency": HouseParam(1.0, 0.0, 3.0, "blokus"),
            "trust": HouseParam(0.96, 0.7, 1.2, "modern_art"),
            "jump": HouseParam(0.6, 0.0, 1.0, "modern_art"),
            "markup": HouseParam(1.25, 0.7, 2.0, "modern_art"),
            "keep": HouseParam(1.0, 0.0, 3.0, "modern_art"),
        },
    ),
}
