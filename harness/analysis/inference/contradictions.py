"""Finds head-to-head results that the ranking cannot explain.

One strength for each bot cannot describe a cycle, or a bot that is either first or last. Then a
bot may finish ahead of another most of the time, and still be ranked below it.
"""

from itertools import combinations
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from harness.match.outcomes import Floats, Outcomes

_ALPHA = 0.05


class Contradiction(NamedTuple):
    lower: int
    higher: int
    share: float  # How often the lower bot finished ahead, with a tie as half.


def contradictions(outcomes: Outcomes, strengths: Floats, order: list[int]) -> list[Contradiction]:
    """The pairs whose lower bot leads by more than luck allows, the clearest first.

    A bot is the lower one if it is the weaker, or comes later in `order`, which lists the ranked.
    """
    if not outcomes.matches:
        return []
    bots, places = outcomes.bots, np.full(outcomes.bots, -1)
    places[order] = np.arange(len(order))
    _, deals = np.unique(outcomes.deals, return_inverse=True)
    one, other = np.array(list(combinations(range(outcomes.seats.shape[1]), 2))).T
    a, b = outcomes.seats[:, one].astype(np.int64), outcomes.seats[:, other].astype(np.int64)
    ranks_a, ranks_b = outcomes.ranks[:, one], outcomes.ranks[:, other]
    ahead = (ranks_a < ranks_b) + (ranks_a == ranks_b) / 2
    counted = (a != b) & (places[a] >= 0) & (places[b] >= 0)
    if not counted.any():
        return []
    # From here on, each meeting is seen by its bot with the smaller number.
    ahead = np.where(a < b, ahead, 1 - ahead)[counted]
    cells = (np.minimum(a, b) * bots + np.maximum(a, b)) * outcomes.matches + deals[:, None]
    cells, cell = np.unique(cells[counted], return_inverse=True)
    pairs, pair = np.unique(cells // outcomes.matches, return_inverse=True)
    wins, meetings = np.bincount(cell, ahead), np.bincount(cell)
    shares = np.bincount(pair, wins) / np.bincount(pair, meetings)

    first, second = np.divmod(pairs, bots)
    first_leads = shares > 0.5
    leader, trailer = np.where(first_leads, first, second), np.where(first_leads, second, first)
    expected = 1 / (1 + np.exp(np.maximum(strengths[trailer] - strengths[leader], 0.0)))
    excess = np.where(first_leads[pair], wins, meetings - wins) - expected[pair] * meetings
    # Scaled by their own squares, a few deals cannot look sure, however one-sided they are.
    scores = np.bincount(pair, excess) / np.sqrt(np.bincount(pair, excess**2) + 1e-12)
    is_lower = (strengths[leader] < strengths[trailer]) | (places[leader] > places[trailer])
    clear = scores > NormalDist().inv_cdf(1 - _ALPHA / 2 / len(pairs))
    found = np.flatnonzero(is_lower & clear & (shares != 0.5))
    return [
        Contradiction(int(leader[n]), int(trailer[n]), float(max(shares[n], 1 - shares[n])))
        for n in found[np.argsort(-scores[found], kind="stable")]
    ]
