"""Plackett–Luce strengths, fitted to all matches at once so that their order does not matter.

A match is read as a series of stages. Each stage gives the best place left to one of the seats
left, with chances in proportion to exp(strength). Tied seats share their stages evenly, as if the
tie were broken by lot (Efron's approximation). Copies of a bot are seats of the same strength.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from harness.match.outcomes import Floats, Ints, Outcomes

# A normal prior on each strength. It keeps an unbeaten bot finite, and weighs less than one match.
PRIOR_DEVIATION = 3.0
PRIOR_PRECISION = PRIOR_DEVIATION**-2

_BLOCK_MATCHES = 8192
_CONVERGED = 1e-7
_LONGEST_STEP = 2.0
_MOST_STEPS = 200


@dataclass(frozen=True, eq=False)
class Fit:
    """The fitted strengths, with what is needed to work out their uncertainty."""

    strengths: Floats
    """[bots], on a log scale. They sum to 0, and a bot with no match has 0."""
    links: Floats
    """[bots, bots]: how much the matches say about each pair directly. The diagonal is 0."""
    surprises: Floats
    """[matches, seats]: stages that each seat won, less those expected (the score function)."""


def fit(outcomes: Outcomes) -> Fit:
    """Find the most probable strengths, by Newton's method."""
    blocks = list(_blocks(outcomes))
    prior = PRIOR_PRECISION * np.eye(outcomes.bots)
    point = _evaluate(blocks, np.zeros(outcomes.bots))
    for _ in range(_MOST_STEPS):
        step = np.linalg.solve(laplacian(point.links) + prior, point.gradient)
        length = np.abs(step).max(initial=0.0)
        if length < _CONVERGED:
            break
        point = _climb(blocks, point, step * min(1.0, _LONGEST_STEP / length))

    surprises = np.zeros(outcomes.seats.shape)
    for block in blocks:
        surprises[block.matches, block.seats] = block.terms(point.strengths)[1]
    return Fit(point.strengths, point.links, surprises)


def laplacian(links: Floats) -> Floats:
    """Return the matrix L for which x·L·x sums links[a, b] × (x[a] − x[b])² over all pairs.

    >>> laplacian(np.array([[0.0, 2.0], [2.0, 0.0]])).tolist()
    [[2.0, -2.0], [-2.0, 2.0]]
    """
    matrix: Floats = np.diag(links.sum(axis=1)) - links
    return matrix


@dataclass(frozen=True, eq=False)
class _Stages:
    """The stages of every match that has one pattern of ties, with seats in finishing order."""

    present: Floats
    """[stages, places]: the share of each seat that is still waiting for a place."""
    won: Floats
    """[places, 1]: the share of a stage that each seat wins."""
    ahead: Ints
    behind: Ints
    """[pairs]: `ahead` has the better place of every pair of places, and `behind` the worse."""
    both_present: Floats
    """[pairs, stages]: the product of the two places' shares in `present`."""


@cache
def _stages(places: int, tie_bits: int) -> _Stages:
    """Lay out a match's stages. Bit k of `tie_bits` says that places k and k + 1 are tied."""
    starts_new_group = [(tie_bits >> place) & 1 == 0 for place in range(places - 1)]
    group = np.cumsum([0, *starts_new_group])  # Tied places have the same group number.
    size = np.bincount(group)[group]
    end = np.searchsorted(group, group, side="right")
    waiting = np.clip((end - np.arange(places)[:, None]) / size, 0.0, 1.0)
    present = waiting[:-1]  # The last place is no contest.
    ahead, behind = np.triu_indices(places, 1)
    both_present = (present[:, ahead] * present[:, behind]).T
    return _Stages(present, 1.0 - waiting[-1][:, None], ahead, behind, both_present)


@dataclass(frozen=True, eq=False)
class _Block:
    """Matches with the same ties, few enough to stay in the processor's cache."""

    stages: _Stages
    matches: Ints
    seats: Ints
    """[places, matches]: seat numbers in finishing order."""
    bots: Ints
    """[places, matches]: the bots in those seats."""

    def terms(self, strengths: Floats) -> tuple[float, Floats, Floats]:
        """Return the log likelihood, its slope for each place and its curvature for each pair."""
        stages = self.stages
        worth = np.exp(strengths)[self.bots]
        totals = stages.present @ worth
        likelihood = (stages.won * strengths[self.bots]).sum() - np.log(totals).sum()
        inverse = 1.0 / totals
        surprises = stages.won - worth * (stages.present.T @ inverse)
        links = stages.both_present @ (inverse * inverse)
        links *= worth[stages.ahead]
        links *= worth[stages.behind]
        return float(likelihood), surprises, links


def _blocks(outcomes: Outcomes) -> Iterator[_Block]:
    if not outcomes.matches:
        return
    places = outcomes.seats.shape[1]
    finish = np.argsort(outcomes.ranks, axis=1, kind="stable")
    ranks = np.take_along_axis(outcomes.ranks, finish, axis=1)
    # Each match's pattern of ties, as the `tie_bits` of `_stages`.
    patterns = (ranks[:, 1:] == ranks[:, :-1]) @ (1 << np.arange(places - 1))
    for pattern in np.flatnonzero(np.bincount(patterns)):
        alike = np.flatnonzero(patterns == pattern)
        for start in range(0, len(alike), _BLOCK_MATCHES):
            matches = alike[start : start + _BLOCK_MATCHES]
            seats = np.ascontiguousarray(finish[matches].T)
            bots = outcomes.seats[matches, seats].astype(np.intp)
            yield _Block(_stages(places, int(pattern)), matches, seats, bots)


@dataclass(frozen=True, eq=False)
class _Point:
    """Some strengths, with the value, slope and curvature of the log posterior there."""

    strengths: Floats
    log_posterior: float
    gradient: Floats
    links: Floats


def _evaluate(blocks: list[_Block], strengths: Floats) -> _Point:
    count = len(strengths)
    gradient = -PRIOR_PRECISION * strengths
    log_posterior = float(gradient @ strengths) / 2
    flat_links = np.zeros(count * count)
    for block in blocks:
        likelihood, surprises, curvatures = block.terms(strengths)
        log_posterior += likelihood
        gradient += np.bincount(block.bots.ravel(), surprises.ravel(), count)
        pairs = (block.bots * count)[block.stages.ahead] + block.bots[block.stages.behind]
        flat_links += np.bincount(pairs.ravel(), curvatures.ravel(), count * count)
    links = flat_links.reshape(count, count)
    np.fill_diagonal(links, 0.0)  # A bot against its own copy says nothing about strength.
    return _Point(strengths, log_posterior, gradient, links + links.T)


def _climb(blocks: list[_Block], start: _Point, step: Floats) -> _Point:
    """Take the step, halved until it no longer overshoots."""
    rounding = 1e-11 * (1.0 + abs(start.log_posterior))
    while True:
        point = _evaluate(blocks, start.strengths + step)
        if point.log_posterior >= start.log_posterior - rounding:
            return point
        step = step / 2
