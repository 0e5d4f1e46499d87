"""Chooses the tables that teach the most about the order of the bots."""

from collections.abc import Sequence

import numpy as np

from harness.analysis.inference.plackett_luce import laplacian
from harness.analysis.inference.uncertainty import assess
from harness.match.outcomes import Flags, Floats, Ints, Outcomes
from harness.seeds import Stream

FIRST_DEALS = 4
# A pair is settled when its gap is this many standard errors from 0 (more than a 95% interval
# asks, since every round looks again), or when the gap is surely too small to matter.
_CLEAR_LEAD = 2.8
_NEGLIGIBLE_GAP = 0.1
# Two bots that have beaten nobody in this many deals each are left tied for last.
_HOPELESS_DEALS = 12
# A pair's weight falls with this power of its place. It is steep, since most pairs are low down.
_PLACE_POWER = 3
_ROUND_GROWTH = 1 / 3
_LEAST_GROWTH = 1 / 50
_LEAST_VALUE = 1e-9


def next_seatings(
    outcomes: Outcomes,
    active: Sequence[int],
    seats: int,
    most: int,
    seed: str,
    top: int | None = None,
) -> list[tuple[int, ...]]:
    """Return the next round: at most `most` tables of distinct `active` bots, for one deal each.

    The round is empty once the first `top` places (by default, all) are settled, or if fewer than
    two bots are active. Raises ValueError if `seats` is below 2 or `top` is below 1.
    """
    if seats < 2 or (top is not None and top < 1):
        raise ValueError("a ladder needs two seats or more, and one place or more to settle")
    stream = Stream(seed, "ladder", outcomes.matches)
    # Exact ties go to the earlier bot, so the shuffle is what breaks them.
    bots = np.array(stream.shuffled(sorted(set(active))), dtype=np.intp)
    if len(bots) < 2 or most < 1:
        return []
    size = min(seats, len(bots))
    played = outcomes.deals_played()[bots]
    winless = ~_has_beaten_anyone(outcomes)[bots]
    if played.min() < FIRST_DEALS:
        seatings = _first_seatings(played, winless, size, most, stream)
    else:
        assessment = assess(outcomes, bots.tolist())
        strengths = np.round(assessment.strengths[bots], 6)
        covariance = assessment.covariance[np.ix_(bots, bots)]
        doubts = _doubts(strengths, covariance, top or len(bots))
        hopeless = winless & (played >= _HOPELESS_DEALS)
        doubts[np.outer(hopeless, hopeless)] = 0.0
        if not doubts.any():
            return []
        values = _meeting_values(strengths, covariance, doubts)
        count = min(most, _round_length(doubts > 0, played, size))
        seatings = _best_seatings(values, played, winless, size, count)
    return [tuple(sorted(bots[seating].tolist())) for seating in seatings]


def _has_beaten_anyone(outcomes: Outcomes) -> Flags:
    beaten = np.zeros(outcomes.bots, dtype=bool)
    if outcomes.matches:
        beaten[outcomes.seats[outcomes.ranks < outcomes.ranks.max(axis=1, keepdims=True)]] = True
    return beaten


def _first_seatings(
    played: Ints, winless: Flags, size: int, most: int, stream: Stream
) -> list[list[int]]:
    """Seat the bots with the fewest deals, until all have enough for the fit to mean something."""
    played = played.copy()
    seatings: list[list[int]] = []
    while len(seatings) < most and played.min() < FIRST_DEALS:
        tie_breaks = np.array(stream.shuffled(range(len(played))))
        # Beating a bot that never wins says little about a newcomer, so such bots are seated last.
        uninformative = winless & (played >= FIRST_DEALS)
        seating = np.lexsort((tie_breaks, played, uninformative))[:size]
        played[seating] += 1
        seatings.append(seating.tolist())
    return seatings


def _doubts(strengths: Floats, covariance: Floats, top: int) -> Floats:
    """Return [bots, bots]: the worth of cutting the variance of each gap, or 0 if it is settled.

    The worth is the slope of the expected cost of having the pair in the wrong order. That cost is
    the pair's gap, divided by a power of the better bot's place.
    """
    gaps = np.abs(np.subtract.outer(strengths, strengths))
    errors = np.sqrt(_coarse(_gap_variances(covariance)) + np.eye(len(strengths)))
    leads = gaps / errors
    places = 1 + np.argsort(np.argsort(-strengths, kind="stable"))
    better_place = np.minimum.outer(places, places)
    unsettled = (leads < _CLEAR_LEAD) & (gaps + 2 * errors > _NEGLIGIBLE_GAP)
    unsettled &= better_place <= top
    np.fill_diagonal(unsettled, False)
    return np.where(unsettled, np.exp(-(leads**2) / 2) / errors / better_place**_PLACE_POWER, 0.0)


def _meeting_values(strengths: Floats, covariance: Floats, doubts: Floats) -> Floats:
    """Return [bots, bots]: how much doubt, over all pairs, one meeting of two bots would remove."""
    gaps = np.abs(np.subtract.outer(strengths, strengths))
    result_variances = np.exp(-gaps) / (1 + np.exp(-gaps)) ** 2
    values = result_variances * _gap_variances(covariance @ laplacian(doubts) @ covariance)
    values = _coarse(np.maximum(values / values.max(), _LEAST_VALUE))
    np.fill_diagonal(values, 0.0)
    return values


def _round_length(unsettled: Flags, played: Ints, size: int) -> int:
    """Return how many deals the next round has.

    It is a fixed share of the deals that bear on the unsettled pairs, so refits get ever rarer.
    """
    evidence = (unsettled * np.minimum.outer(played, played)).max(axis=1).sum()
    return 1 + int(max(evidence * _ROUND_GROWTH, played.sum() * _LEAST_GROWTH) / size)


def _best_seatings(
    values: Floats, played: Ints, winless: Flags, size: int, count: int
) -> list[list[int]]:
    """Choose `count` tables one by one, lowering the value of a bot each time that it is seated."""
    values = values.copy()
    booked = played.copy()
    seatings = []
    for _ in range(count):
        # A bot that never wins keeps a wide interval however much it plays, and would otherwise
        # draw matches without end.
        resting = winless & ((booked + 1) * len(booked) > booked.sum() + size)
        seating = _best_seating(values, resting, size)
        seatings.append(seating)
        for bot in seating:
            # A deal's worth falls with the square of the deals that a bot already has.
            fading = (booked[bot] / (booked[bot] + 1)) ** 2
            values[bot] *= fading
            values[:, bot] *= fading
        booked[seating] += 1
    return seatings


def _best_seating(values: Floats, resting: Flags, size: int) -> list[int]:
    """Start a table with the most valuable pair, and add whoever adds the most value."""
    ready = ~resting
    best_meetings = values.max(axis=1, where=ready, initial=0.0)
    seating = [int(np.argmax(np.where(ready, best_meetings, -1.0)))]
    while len(seating) < size:
        added = values[seating].sum(axis=0)
        # A negative value seats a resting bot only if there is nobody else.
        added[resting] = -1 / (1 + added[resting])
        added[seating] = -np.inf
        seating.append(int(np.argmax(added)))
    return seating


def _gap_variances(covariance: Floats) -> Floats:
    """Return [bots, bots]: the variance of the difference between each pair of bots."""
    diagonal = covariance.diagonal()
    variances: Floats = np.add.outer(diagonal, diagonal) - covariance - covariance.T
    return variances


def _coarse(values: Floats) -> Floats:
    """Keep 14 bits, so that processors which round differently still choose the same tables."""
    fractions, exponents = np.frexp(values)
    coarse: Floats = np.ldexp(np.round(np.ldexp(fractions, 14)), exponents - 14)
    return coarse
