"""The deck, and what paintings are worth."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

ARTISTS = ("carvalho", "thaler", "melim", "martins", "silveira")  # In board order.
AUCTIONS = ("open", "one_offer", "sealed", "fixed_price", "double")
STARTING_MONEY = 100
TILES = (30, 20, 10)
CARDS_THAT_END_A_ROUND = 5
# By table size: the new cards that each player gets in each round.
DEALT = {3: (10, 6, 6, 0), 4: (9, 4, 4, 0), 5: (8, 3, 3, 0)}
ROUNDS = 4

# The cards in each deck. There is a string for each artist, with a digit for each auction.
_COUNTS = {
    "rulebook": ("33222", "32332", "33333", "33333", "33333"),
    "boxed": ("33222", "32332", "33332", "33333", "43333"),
}


class Card(NamedTuple):
    """A painting by one of the `ARTISTS`, which is sold by one of the `AUCTIONS`."""

    artist: str
    auction: str


# Hands and `legal` list cards in this order.
CARD_ORDER = {
    card: index
    for index, card in enumerate(Card(artist, kind) for artist in ARTISTS for kind in AUCTIONS)
}


def deck_name(options: Mapping[str, int | str]) -> str:
    """Return the value of the option `deck`, or its default."""
    return str(options.get("deck", "rulebook"))


def deck_counts(deck: str) -> dict[Card, int]:
    """Return how many of each card the deck of this name has."""
    return dict(zip(CARD_ORDER, map(int, "".join(_COUNTS[deck])), strict=True))


def full_deck(deck: str) -> list[Card]:
    """List all the cards of the deck of this name, unshuffled."""
    return [card for card, count in deck_counts(deck).items() for _ in range(count)]


def award_tiles(played: Mapping[str, int]) -> dict[str, int]:
    """Return each artist's new tile, or 0, given the cards played of each in a round.

    >>> award_tiles({"carvalho": 2, "thaler": 0, "melim": 5, "martins": 2, "silveira": 1})
    {'carvalho': 20, 'thaler': 0, 'melim': 30, 'martins': 10, 'silveira': 0}
    """
    # The sort is stable, so a tie goes to the earlier in board order.
    ranked = sorted((artist for artist in ARTISTS if played[artist]), key=lambda a: -played[a])
    return dict.fromkeys(ARTISTS, 0) | dict(zip(ranked, TILES, strict=False))


def painting_values(tiles: Mapping[str, Sequence[int]]) -> dict[str, int]:
    """Return what a painting pays, given each artist's tiles up to the round just ended.

    >>> painting_values({"melim": [30, 10], "thaler": [20, 0]})
    {'melim': 40, 'thaler': 0}
    """
    return {artist: sum(column) if column[-1] else 0 for artist, column in tiles.items()}
