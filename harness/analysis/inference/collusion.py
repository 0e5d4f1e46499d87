"""Finds pairs of bots that overpay each other, beyond what their habits explain.

A buyer's excess toward a seller is what the buyer overpaid that seller in a match, less the mean
that it overpaid the other sellers at the table. This clears a buyer who overpays everyone. The
median excess of all buyers toward that seller is then subtracted, which clears a good salesman.

Deals are the independent observations. Honest pairs differ by more than chance, because one bot's
style plays into another's. So a suspect must stand out both from an allowance for style and from
the spread of all pairs.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from operator import add
from statistics import NormalDist, fmean, median
from typing import NamedTuple

from harness.games.presenter import Purchase

FALSE_ALARMS = 0.05  # The share of honest contests that may have a suspect, at most.
_LEAST_DEALS = 3
_LEEWAY = 0.25  # The allowance for style, in standard deviations of one deal's excess.
_MAD_TO_DEVIATION = 1.4826

Pair = tuple[str, str]


class Trade(NamedTuple):
    """What was bought in one match."""

    deal: str
    bots: dict[int, str]  # By seat. Seats that a stand-in played are left out.
    purchases: Sequence[Purchase]


class Suspect(NamedTuple):
    """Two bots of which at least one overpays the other by more than chance explains."""

    bots: Pair
    matches: int
    excess: float  # The mean for one match, with both directions added together.
    z: float  # How far the pair stands out, in standard errors.
    z_needed: float  # The threshold for `z`, which rises with the number of pairs tested.


class _Excess(NamedTuple):
    """A mean excess, with its variance and the degrees of freedom of that variance."""

    mean: float
    variance: float
    freedom: float


class _Spread:
    """How much a bot's excess with one partner varies between deals, pooled over its partners."""

    def __init__(self) -> None:
        self.squares = 0.0
        self.freedom = 0

    def add(self, excesses: Sequence[float]) -> None:
        mean = fmean(excesses)
        self.squares += sum((excess - mean) ** 2 for excess in excesses)
        self.freedom += len(excesses) - 1


def suspects(trades: Iterable[Trade]) -> list[Suspect]:
    """Return the pairs of bots that overpay each other, the clearest case first."""
    by_deal, matches = _excesses_by_deal(trades)
    one_way = _mean_excesses(by_deal)
    if not one_way:
        return []
    both_ways = {
        (a, b): _Excess(*map(add, excess, one_way[b, a]))
        for (a, b), excess in one_way.items()
        if a < b
    }
    # Each pair is tested three times: both ways together, and each way alone, since only one of
    # the two may be overpaying.
    both_ways_z = _z_scores(both_ways)
    one_way_z = _z_scores(one_way)
    z_needed = NormalDist().inv_cdf(1 - FALSE_ALARMS / (3 * len(both_ways)))
    flagged = []
    for (a, b), excess in both_ways.items():
        z = max(both_ways_z[a, b], one_way_z[a, b], one_way_z[b, a])
        if z > z_needed:
            flagged.append(Suspect((a, b), matches[a, b], excess.mean, z, z_needed))
    return sorted(flagged, key=lambda suspect: -suspect.z)


def _mean_excesses(by_deal: Mapping[Pair, list[float]]) -> dict[Pair, _Excess]:
    """Return each buyer's mean excess toward each seller, less what that seller usually gets.

    Pairs with too few deals are left out.
    """
    as_buyer: dict[str, _Spread] = defaultdict(_Spread)
    as_seller: dict[str, _Spread] = defaultdict(_Spread)
    means_by_seller = defaultdict(list)
    for (buyer, seller), excesses in by_deal.items():
        as_buyer[buyer].add(excesses)
        as_seller[seller].add(excesses)
        means_by_seller[seller].append(fmean(excesses))
    usual = {seller: median(means) for seller, means in means_by_seller.items()}
    by_pair = {}
    for (buyer, seller), excesses in by_deal.items():
        if len(excesses) >= _LEAST_DEALS:
            spreads = as_buyer[buyer], as_seller[seller]
            variance = max(spread.squares / spread.freedom for spread in spreads)
            by_pair[buyer, seller] = _Excess(
                fmean(excesses) - usual[seller],
                variance * (1 / len(excesses) + _LEEWAY**2),
                min(spread.freedom for spread in spreads),
            )
    return by_pair


def _z_scores(excesses: Mapping[Pair, _Excess]) -> dict[Pair, float]:
    """Return each pair's z-score, scaled down if all pairs scatter more than chance would."""
    t_values = {
        pair: excess.mean / math.sqrt(excess.variance) if excess.variance else 0.0
        for pair, excess in excesses.items()
    }
    middle = median(t_values.values())
    scale = max(1.0, _MAD_TO_DEVIATION * median(abs(t - middle) for t in t_values.values()))
    return {pair: _as_normal(t / scale, excesses[pair].freedom) for pair, t in t_values.items()}


def _as_normal(t: float, freedom: float) -> float:
    """Return the z-score that is about as rare as this value of Student's t, and no rarer."""
    return math.copysign(math.sqrt((freedom - 0.5) * math.log1p(t * t / freedom)), t)


def _excesses_by_deal(trades: Iterable[Trade]) -> tuple[dict[Pair, list[float]], Counter[Pair]]:
    """Return, by buyer and seller, the mean excess in each deal and the number of matches."""
    excesses: dict[Pair, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    matches: Counter[Pair] = Counter()
    for deal, bots, purchases in trades:
        overpaid: dict[tuple[int, int], float] = defaultdict(float)
        for purchase in purchases:
            overpaid[purchase.buyer, purchase.seller] += purchase.paid - purchase.fetched
        pairs = set()
        for buyer, seller in permutations(bots, 2):
            pair = bots[buyer], bots[seller]
            others = [overpaid[buyer, seat] for seat in bots if bots[seat] not in pair]
            if others and pair[0] != pair[1]:
                excesses[pair][deal].append(overpaid[buyer, seller] - fmean(others))
                pairs.add(pair)
        matches.update(pairs)
    return {pair: list(map(fmean, deals.values())) for pair, deals in excesses.items()}, matches
