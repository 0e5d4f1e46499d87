"""Turns a match's ranks into places, shares of the win and place scores."""

from functools import cache


@cache
def places(ranks: tuple[int, ...]) -> tuple[float, ...]:
    """Turn ranks into places. Tied seats share the mean of their positions.

    >>> places((1, 1, 3))
    (1.5, 1.5, 3.0)
    """
    return tuple(rank + (ranks.count(rank) - 1) / 2 for rank in ranks)


@cache
def win_shares(ranks: tuple[int, ...], forfeits: int) -> tuple[float, ...]:
    """Return each seat's share of the win. If every seat forfeited, nobody has won.

    >>> win_shares((1, 1, 3), forfeits=0)
    (0.5, 0.5, 0.0)
    """
    share = 1 / ranks.count(1)
    has_winner = forfeits < len(ranks)
    return tuple(share if has_winner and rank == 1 else 0.0 for rank in ranks)


def place_score(place: float, players: int) -> float:
    """Turn a place into a score, from 1 for first to 0 for last.

    >>> place_score(2, players=5)
    0.75
    """
    return (players - place) / (players - 1)
