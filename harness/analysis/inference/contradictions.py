"""Finds head-to-head results that the ranking cannot explain.

One strength for each bot cannot describe a cycle, or a bot that is either first or last. Then a
bot may finish ahead of another most of the time, and still be ranked below it.
"""

from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from harness.match.outcomes import Flags, Floats, Ints, Outcomes

_ALPHA = 0.05


class Contradiction(NamedTuple):
    """A bot that usually finishes ahead of one that is ranked higher. Both are given by number."""

    lower: int
    higher: int
    share: float  # How often the lower bot finished ahead, with a tie as half.


def contradictions(outcomes: Outcomes, strengths: Floats, order: list[int]) -> list[Contradiction]:
    """Return the pairs whose lower bot leads by more than luck allows, the clearest first.

    `order` lists the bots to look at, the best first. A bot is the lower of a pair if it has the
    lower strength, or comes later in `order`.
    """
    if not outcomes.matches:
        return []
    places = np.full(outcomes.bots, -1)
    places[order] = np.arange(len(order))
    cells, wins, meetings = _tally(outcomes, is_included=places >= 0)
    if not len(cells):
        return []
    pairs, pair_of_cell = np.unique(cells // outcomes.matches, return_inverse=True)
    shares = np.bincount(pair_of_cell, wins) / np.bincount(pair_of_cell, meetings)

    first, second = np.divmod(pairs, outcomes.bots)
    first_leads = shares > 0.5
    leader = np.where(first_leads, first, second)
    trailer = np.where(first_leads, second, first)
    leader_wins = np.where(first_leads[pair_of_cell], wins, meetings - wins)
    expected = 1 / (1 + np.exp(np.maximum(strengths[trailer] - strengths[leader], 0.0)))
    excess = leader_wins - expected[pair_of_cell] * meetings
    # Dividing by the root of the summed squares keeps a few one-sided deals from looking certain.
    z = np.bincount(pair_of_cell, excess) / np.sqrt(np.bincount(pair_of_cell, excess**2) + 1e-12)
    is_lower = (strengths[leader] < strengths[trailer]) | (places[leader] > places[trailer])
    is_clear = z > NormalDist().inv_cdf(1 - _ALPHA / 2 / len(pairs))
    flagged = np.flatnonzero(is_lower & is_clear & (shares != 0.5))
    return [
        Contradiction(int(leader[n]), int(trailer[n]), float(max(shares[n], 1 - shares[n])))
        for n in flagged[np.argsort(-z[flagged], kind="stable")]
    ]


def _tally(outcomes: Outcomes, is_included: Flags) -> tuple[Ints, Floats, Ints]:
    """Count the meetings of the included bots, in one cell for each pair of bots in each deal.

    Return the cells' numbers, the wins of the lower-numbered bot in each, and the meetings in each.
    Bots a < b in deal d have the cell (a * bots + b) * matches + d.
    """
    _, deals = np.unique(outcomes.deals, return_inverse=True)
    seat_a, seat_b = np.array(list(combinations(range(outcomes.seats.shape[1]), 2))).T
    a = outcomes.seats[:, seat_a].astype(np.int64)
    b = outcomes.seats[:, seat_b].astype(np.int64)
    ranks_a = outcomes.ranks[:, seat_a]
    ranks_b = outcomes.ranks[:, seat_b]
    a_wins = (ranks_a < ranks_b) + (ranks_a == ranks_b) / 2
    wins = np.where(a < b, a_wins, 1 - a_wins)
    pairs = np.minimum(a, b) * outcomes.bots + np.maximum(a, b)
    cells = pairs * outcomes.matches + deals[:, None]
    counted = (a != b) & is_included[a] & is_included[b]
    cells, cell_of_meeting = np.unique(cells[counted], return_inverse=True)
    wins_by_cell = np.bincount(cell_of_meeting, wins[counted]).astype(float)
    return cells, wins_by_cell, np.bincount(cell_of_meeting)
