"""Finds pairs of bots that overpay each other, beyond what their habits explain.

A buyer's excess towards a seller is what it overpaid that seller in a match, less what it overpaid
each of the others at the same table. That takes out a buyer who overpays everyone. Then the excess
that the other buyers show towards that seller is taken off, which takes out a good salesman.

Deals are the independent observations. Honest pairs differ by more than chance, as one bot's style
plays into another's. So a pair must stand out from some leeway, and from the spread of all pairs.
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
_LEEWAY = 0.25  # For style, in standard deviations of one deal's excess.
_MAD_TO_DEVIATION = 1.4826

Pair = tuple[str, str]


class Trade(NamedTuple):
    """What was bought in one match."""

    deal: str
    bots: dict[int, str]  # By seat, less those that a stand-in played.
    purchases: Sequence[Purchase]


class Suspect(NamedTuple):
    bots: Pair
    matches: int
    excess: float  # In a match, both ways together.
    z: float  # How far it stands out, in standard errors.
    z_needed: float  # For so many pairs.


class _Gift(NamedTuple):
    """A mean excess, with its variance and the degrees of freedom of that."""

    excess: float
    variance: float
    freedom: float


class _Spread:
    """How much a bot's excess varies from deal to deal with one partner."""

    def __init__(self) -> None:
        self.squares, self.freedom = 0.0, 0

    def add(self, excesses: Sequence[float]) -> None:
        mean = fmean(excesses)
        self.squares += sum((each - mean) ** 2 for each in excesses)
        self.freedom += len(excesses) - 1


def suspects(trades: Iterable[Trade]) -> list[Suspect]:
    """List the pairs that stand out, the furthest first."""
    excesses, matches = _excesses(trades)
    buying, selling = defaultdict[str, _Spread](_Spread), defaultdict[str, _Spread](_Spread)
    towards = defaultdict(list)
    for (buyer, seller), by_deal in excesses.items():
        buying[buyer].add(by_deal)
        selling[seller].add(by_deal)
        towards[seller].append(fmean(by_deal))
    usual = {seller: median(means) for seller, means in towards.items()}
    gifts = {}
    for (buyer, seller), by_deal in excesses.items():
        if len(by_deal) >= _LEAST_DEALS:
            spreads = buying[buyer], selling[seller]
            variance = max(each.squares / each.freedom for each in spreads)
            gifts[buyer, seller] = _Gift(
                fmean(by_deal) - usual[seller],
                variance * (1 / len(by_deal) + _LEEWAY**2),
                min(each.freedom for each in spreads),
            )
    if not gifts:
        return []
    # Each pair is tested three times: both ways together, and each way alone, since only one of
    # the two may be giving.
    together = {
        (a, b): _Gift(*map(add, gift, gifts[b, a])) for (a, b), gift in gifts.items() if a < b
    }
    both_ways, one_way = _scores(together), _scores(gifts)
    needed = NormalDist().inv_cdf(1 - FALSE_ALARMS / (3 * len(together)))
    found = [
        Suspect((a, b), matches[a, b], gift.excess, z, needed)
        for (a, b), gift in together.items()
        if (z := max(both_ways[a, b], one_way[a, b], one_way[b, a])) > needed
    ]
    return sorted(found, key=lambda each: -each.z)


def _scores(gifts: Mapping[Pair, _Gift]) -> dict[Pair, float]:
    """Say how far each stands out, allowing for all of them scattering more than they should."""
    ratios = {
        pair: gift.excess / math.sqrt(gift.variance) if gift.variance else 0.0
        for pair, gift in gifts.items()
    }
    middle = median(ratios.values())
    scale = max(1.0, _MAD_TO_DEVIATION * median(abs(t - middle) for t in ratios.values()))
    return {pair: _as_normal(t / scale, gifts[pair].freedom) for pair, t in ratios.items()}


def _as_normal(t: float, freedom: float) -> float:
    """The normal deviate that is about as rare as this value of Student's t, and no rarer."""
    return math.copysign(math.sqrt((freedom - 0.5) * math.log1p(t * t / freedom)), t)


def _excesses(trades: Iterable[Trade]) -> tuple[dict[Pair, list[float]], Counter[Pair]]:
    """By buyer and seller: the mean excess in each of their deals, and their matches."""
    found: dict[Pair, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    matches: Counter[Pair] = Counter()
    for deal, bots, purchases in trades:
        overpaid: dict[tuple[int, int], float] = defaultdict(float)
        for each in purchases:
            overpaid[each.buyer, each.seller] += each.paid - each.fetched
        pairs = set()
        for buyer, seller in permutations(bots, 2):
            pair = bots[buyer], bots[seller]
            others = [overpaid[buyer, seat] for seat in bots if bots[seat] not in pair]
            if others and pair[0] != pair[1]:
                found[pair][deal].append(overpaid[buyer, seller] - fmean(others))
                pairs.add(pair)
        matches.update(pairs)
    return {pair: list(map(fmean, deals.values())) for pair, deals in found.items()}, matches
