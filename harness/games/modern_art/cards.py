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

# A row for each artist, a column for each auction.
_COUNTS = {
    "rulebook": ("33222", "32332", "33333", "33333", "33333"),
    "boxed": ("33222", "32332", "33332", "33333", "43333"),
}


class Card(NamedTuple):
    artist: str
    auction: str


# Hands and `legal` list cards in this order.
CARD_ORDER = {
    card: index
    for index, card in enumerate(Card(artist, kind) for artist in ARTISTS for kind in AUCTIONS)
}


def deck_name(options: Mapping[str, int | str]) -> str:
    return str(options.get("deck", "rulebook"))


def deck_counts(deck: str) -> dict[Card, int]:
    return dict(zip(CARD_ORDER, map(int, "".join(_COUNTS[deck])), strict=True))


def full_deck(deck: str) -> list[Card]:
    return [card for card, count in deck_counts(deck).items() for _ in range(count)]


def award_tiles(played: Mapping[str, int]) -> dict[str, int]:
    """Each artist's tile, or 0, for a round in which these many cards were played."""
    # The sort is stable, so a tie goes to the earlier in board order.
    ranked = sorted((artist for artist in ARTISTS if played[artist]), key=lambda a: -played[a])
    return dict.fromkeys(ARTISTS, 0) | dict(zip(ranked, TILES, strict=False))


def painting_values(tiles: Mapping[str, Sequence[int]]) -> dict[str, int]:
    """What a painting pays, given each artist's tiles up to the round just ended."""
    return {artist: sum(column) if column[-1] else 0 for artist, column in tiles.items()}
