"""How far the fitted strengths can be trusted, from a bootstrap over whole deals.

Resampling deals moves the fit, to first order, by a fixed matrix times the sum of the resampled
deals' scores. The covariance of that over all resamples has a closed form (the sandwich), so
nothing is drawn at random and nothing is refitted.
"""

from collections.abc import Sequence
from functools import cached_property
from math import sqrt
from statistics import NormalDist

import numpy as np

from harness.inference.outcomes import Flags, Floats, Outcomes
from harness.inference.plackett_luce import PRIOR_DEVIATION, PRIOR_PRECISION, Fit, fit, laplacian

_ALPHA = 0.05
_NORMAL = NormalDist()
_REACH = _NORMAL.inv_cdf(1 - _ALPHA / 2)
_CHUNK_CELLS = 250_000


class Assessment:
    """Strengths with their uncertainty. Intervals and ranges are 95%."""

    def __init__(self, strengths: Floats, covariance: Floats, ranked: Sequence[int]) -> None:
        self.strengths = strengths
        self.covariance = covariance
        self._ranked = np.array(ranked, dtype=np.intp)

    def strength(self, bot: int) -> float:
        """On a log scale, where the ranked bots that have played average 0."""
        # Bots with the same record must come out equal, not ordered by rounding error.
        return round(float(self.strengths[bot]), 9) + 0.0

    def strength_interval(self, bot: int) -> tuple[float, float]:
        return _interval(self.strength(bot), float(self.covariance[bot, bot]))

    def difference_interval(self, a: int, b: int) -> tuple[float, float]:
        """For the strength of `a` less that of `b`."""
        return _interval(*self._difference(a, b))

    def chance_better(self, a: int, b: int) -> float:
        """The chance that `a` is truly the stronger; not its chance of winning a match."""
        gap, variance = self._difference(a, b)
        return _NORMAL.cdf(gap / sqrt(variance)) if variance > 0 else 0.5

    def rank_range(self, bot: int) -> tuple[int, int]:
        """The best and worst rank left after counting the bots clearly above and below.

        Quantiles of resampled ranks would be narrower, but miss too often in a close field.
        """
        rivals = self._ranked[self._ranked != bot]
        if len(rivals) == len(self._ranked):
            raise ValueError(f"bot {bot} is not among the ranked")
        own = self.covariance[bot]
        variances = own[bot] + self.covariance.diagonal()[rivals] - 2 * own[rivals]
        leads = (self.strengths[bot] - self.strengths[rivals]) / np.sqrt(variances)
        leads = leads[np.argsort(-np.abs(leads))]
        passed = np.flatnonzero(np.abs(leads) > self._clear_leads)
        clear = leads[: passed.max(initial=-1) + 1]
        return 1 + int((clear < 0).sum()), len(self._ranked) - int((clear > 0).sum())

    @cached_property
    def _clear_leads(self) -> Floats:
        """Benjamini–Hochberg thresholds: among many equal rivals, some look clear by luck."""
        rivals = len(self._ranked) - 1
        levels = [_ALPHA * nth / rivals for nth in range(1, rivals + 1)]
        return np.array([_NORMAL.inv_cdf(1 - level / 2) for level in levels])

    def _difference(self, a: int, b: int) -> tuple[float, float]:
        variance = self.covariance[a, a] + self.covariance[b, b] - 2 * self.covariance[a, b]
        return self.strength(a) - self.strength(b), float(variance)


def assess(outcomes: Outcomes, among: Sequence[int] | None = None) -> Assessment:
    """Fit all matches, and rank the bots in `among` (by default, all)."""
    ranked = list(range(outcomes.bots)) if among is None else sorted(set(among))
    if ranked and not 0 <= ranked[0] <= ranked[-1] < outcomes.bots:
        raise ValueError(f"among must hold bot numbers from 0 to {outcomes.bots - 1}")
    fitted = fit(outcomes)
    covariance = _bootstrap_covariance(outcomes, fitted)
    # Nothing is known of how groups that never met compare: let each move past the whole field.
    drift = PRIOR_DEVIATION + 2 * np.abs(fitted.strengths).max(initial=0.0)
    covariance += drift**2 * _connected(fitted.links)

    centre = np.zeros(outcomes.bots)
    if anchors := [bot for bot in ranked if fitted.links[bot].any()]:
        centre[anchors] = 1 / len(anchors)
    covariance -= centre @ covariance
    covariance -= (covariance @ centre)[:, None]
    # A bot with no match is taken for average, whatever the retired bots have done.
    strengths = (fitted.strengths - centre @ fitted.strengths) * fitted.links.any(axis=1)
    return Assessment(strengths, covariance, ranked)


def _interval(centre: float, variance: float) -> tuple[float, float]:
    reach = _REACH * sqrt(max(variance, 0.0))
    return centre - reach, centre + reach


def _bootstrap_covariance(outcomes: Outcomes, fitted: Fit) -> Floats:
    information, axes = np.linalg.eigh(laplacian(fitted.links))
    information = np.maximum(information, 0.0)
    # Resampling cannot produce an upset that never happened, so allow for one along each axis.
    scatter = (axes * (np.minimum(information, 1.0) + PRIOR_PRECISION)) @ axes.T
    if outcomes.matches:
        scatter += _scatter_of_deals(outcomes, fitted) + _scatter_unseen(outcomes, fitted)
    response = (axes / (information + PRIOR_PRECISION)) @ axes.T
    covariance: Floats = response @ scatter @ response
    return covariance


def _scatter_of_deals(outcomes: Outcomes, fitted: Fit) -> Floats:
    """The sum, over deals, of the outer product of each deal's score with itself."""
    bots = outcomes.bots
    order = np.argsort(outcomes.deals, kind="stable")
    _, deal = np.unique(outcomes.deals[order], return_inverse=True)
    chunk = max(1, _CHUNK_CELLS // bots)
    scatter = np.zeros((bots, bots))
    for first in range(0, int(deal[-1]) + 1, chunk):
        start, stop = np.searchsorted(deal, [first, first + chunk])
        matches, rows = order[start:stop], deal[start:stop] - first
        cells = rows[:, None] * bots + outcomes.seats[matches].astype(np.intp)
        surprises = fitted.surprises[matches].ravel()
        scores = np.bincount(cells.ravel(), surprises, (rows[-1] + 1) * bots).reshape(-1, bots)
        scatter += scores.T @ scores
    return scatter


def _scatter_unseen(outcomes: Outcomes, fitted: Fit) -> Floats:
    """What a few deals hide: the fit bends to them, and a single deal shows no scatter at all.

    Each bot is charged one more deal of the worst kind, whose matches all repeat one result.
    """
    deal_size = outcomes.matches / len(np.unique(outcomes.deals))
    charge = deal_size / np.maximum(outcomes.deals_played(), 1)
    return laplacian(fitted.links * np.maximum.outer(charge, charge))


def _connected(links: Floats) -> Flags:
    """[bots, bots]: whether a chain of matches joins the two."""
    met = links > 0
    group = np.full(len(links), -1)
    for bot in range(len(links)):
        reached = np.array([bot])
        while len(reached := reached[group[reached] < 0]):
            group[reached] = bot
            reached = np.flatnonzero(met[reached].any(axis=0))
    connected: Flags = np.equal.outer(group, group)
    return connected
