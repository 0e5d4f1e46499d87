"""Works out how far the fitted strengths can be trusted, from a bootstrap over whole deals.

Resampling deals moves the fit, to first order, by a fixed matrix times the sum of the resampled
deals' scores. The covariance of that move over all resamples has a closed form (the sandwich
estimator), so nothing is drawn at random and nothing is refitted.

That variance describes the neighborhood of the fit, and misleads for a one-sided record: the more a
bot loses, the larger its variance, until it looks as if it might be the best. So whether one bot is
above another is judged by the variance that they would have if they were equal, as in Wilson's
interval for a proportion. `_VarianceCorrection` works that out.
"""

from collections.abc import Collection, Sequence
from functools import cached_property
from math import sqrt
from statistics import NormalDist

import numpy as np

from harness.analysis.inference.plackett_luce import (
    PRIOR_DEVIATION,
    PRIOR_PRECISION,
    Fit,
    fit,
    laplacian,
)
from harness.match.outcomes import Flags, Floats, Ints, Outcomes

_ALPHA = 0.05
_NORMAL = NormalDist()
_Z_95 = _NORMAL.inv_cdf(1 - _ALPHA / 2)
_CHUNK_CELLS = 250_000
_GRID_POINTS = 200


class _VarianceCorrection:
    """How much of each bot's own variance falls away if its true strength is not the fitted one.

    A bot's own variance is what its strength would have if all the other strengths were known.
    """

    def __init__(
        self, fits: Sequence[tuple[Ints, Fit]], strengths: Floats, own_variances: Floats
    ) -> None:
        self.own_variances = own_variances
        self._strengths = strengths
        end = np.abs(self._strengths).max(initial=0.0) + PRIOR_DEVIATION
        self._grid = np.linspace(-end, end, _GRID_POINTS)
        self._lost = np.zeros((len(own_variances), _GRID_POINTS))
        for bots, fitted in fits:
            self._lost[bots] = self._lost_on_grid(fitted)

    def _lost_on_grid(self, fitted: Fit) -> Floats:
        """Return [bots, grid]: the share that falls away at each strength on the grid."""
        strengths = fitted.strengths
        grid = self._grid
        chances = _chances(strengths, strengths)
        meetings = fitted.links / (chances * chances.T)
        # [bots, grid]: the wins that a bot of that strength would add, and their variance.
        supposed = _chances(grid, strengths).T
        shifts = grid - strengths[:, None]
        wins = meetings @ supposed - (meetings * chances).sum(axis=1, keepdims=True)
        wins += PRIOR_PRECISION * shifts
        variance_on_grid = meetings @ (supposed * (1 - supposed)) + PRIOR_PRECISION
        variance_at_fit = fitted.links.sum(axis=1, keepdims=True) + PRIOR_PRECISION
        kept = np.ones_like(wins)
        np.divide(
            shifts**2 * variance_at_fit * variance_on_grid,
            wins**2,
            out=kept,
            where=np.abs(shifts) > 1e-4,
        )
        lost: Floats = 1 - np.minimum(kept, 1.0)
        return lost

    def lost(self, bots: Ints, shifts: Floats) -> Floats:
        """Return the share that falls away when each bot is shifted that far from its fit."""
        steps = np.interp(self._strengths[bots] + shifts, self._grid, np.arange(_GRID_POINTS))
        below = np.minimum(steps.astype(np.intp), _GRID_POINTS - 2)
        low, high = self._lost[bots, below], self._lost[bots, below + 1]
        lost: Floats = low + (high - low) * (steps - below)
        return lost


class Assessment:
    """Strengths with their uncertainty, as `assess` returns them. Intervals and ranges are 95%."""

    def __init__(
        self,
        strengths: Floats,
        covariance: Floats,
        correction: _VarianceCorrection,
        ranked: Sequence[int],
        last: Collection[int],
    ) -> None:
        self.strengths = strengths
        self.covariance = covariance
        self._correction = correction
        self._ranked = np.array(ranked, dtype=np.intp)
        self._is_last = np.isin(np.arange(len(strengths)), list(last))

    def strength(self, bot: int) -> float:
        """Return a bot's strength, on a log scale where the ranked bots with matches average 0."""
        return float(self._rounded[bot])

    def strength_interval(self, bot: int) -> tuple[float, float]:
        """Return the interval for a bot's strength."""
        return _interval(self.strength(bot), float(self.covariance[bot, bot]))

    def difference_interval(self, a: int, b: int) -> tuple[float, float]:
        """Return the interval for the strength of `a` less that of `b`."""
        variance = self.covariance[a, a] + self.covariance[b, b] - 2 * self.covariance[a, b]
        return _interval(self.strength(a) - self.strength(b), float(variance))

    def chances_better(self, a: Sequence[int], b: Sequence[int]) -> list[float]:
        """Return the chance that each bot in `a` is truly stronger than its partner in `b`.

        This is not the chance of winning a match.
        """
        leads = self._leads(np.array(a, np.intp), np.array(b, np.intp))
        return list(map(_NORMAL.cdf, leads.tolist()))

    def rank_range(self, bot: int) -> tuple[int, int]:
        """Return a bot's best and worst rank, from the bots that are clearly above and below it.

        Quantiles of resampled ranks would be narrower, but miss too often in a close field. Raises
        ValueError if the bot is not among the ranked.
        """
        if bot not in self._rank_ranges:
            raise ValueError(f"bot {bot} is not among the ranked")
        return self._rank_ranges[bot]

    @cached_property
    def _rounded(self) -> Floats:
        # Bots with the same record must come out equal, not ordered by rounding error.
        return np.round(self.strengths, 9) + 0.0

    @cached_property
    def _rank_ranges(self) -> dict[int, tuple[int, int]]:
        bots = self._ranked
        count = len(bots)
        # Benjamini–Hochberg thresholds: among many equal rivals, some look clear by luck.
        levels = [_ALPHA * nth / (count - 1) for nth in range(1, count)]
        thresholds = np.array([_NORMAL.inv_cdf(1 - level / 2) for level in levels])
        best = np.ones(count, dtype=np.intp)
        worst = np.full(count, count)
        for index, bot in enumerate(bots):
            rivals = bots[self._may_be_clear(bot)[bots]]
            if not len(rivals):
                continue
            leads = self._leads(np.array([bot]), rivals)
            leads = leads[np.argsort(-np.abs(leads))]
            passed = np.flatnonzero(np.abs(leads) > thresholds[: len(leads)])
            clear = leads[: passed.max(initial=-1) + 1]
            best[index] += (clear < 0).sum()
            worst[index] -= (clear > 0).sum()
        _make_consistent(best, worst, np.lexsort((-self._rounded[bots], self._is_last[bots])))
        ranges = zip(best.tolist(), worst.tolist(), strict=True)
        return dict(zip(bots.tolist(), ranges, strict=True))

    def _may_be_clear(self, bot: int) -> Flags:
        """Say for each rival whether the gap could be clear with the least variance of `_leads`.

        This is cheap, and rules out most pairs of a large field that has played little.
        """
        least = self._shared_variances[bot] + self._shared_variances - 2 * self.covariance[bot]
        may_be: Flags = (self._rounded[bot] - self._rounded) ** 2 >= _Z_95**2 * least
        may_be |= self._is_last != self._is_last[bot]
        may_be[bot] = False
        return may_be

    @cached_property
    def _shared_variances(self) -> Floats:
        return self.covariance.diagonal() - self._correction.own_variances

    def _leads(self, a: Ints, b: Ints) -> Floats:
        """Return how far `a` is above `b`, in the standard errors that they would have if equal."""
        covariance = self.covariance
        correction = self._correction
        gaps = self._rounded[a] - self._rounded[b]
        whole = np.maximum(covariance[a, a] + covariance[b, b] - 2 * covariance[a, b], 1e-18)
        own_a, own_b = correction.own_variances[a], correction.own_variances[b]
        # Each bot moves by its share of the variance. The rest comes from the bots between them.
        total = np.maximum(whole, own_a + own_b)
        share_a, share_b = own_a / total, own_b / total
        lost_a = correction.lost(a, -share_a * gaps)
        lost_b = correction.lost(b, share_b * gaps)
        leads = gaps / np.sqrt(whole * (1 - share_a * lost_a - share_b * lost_b))
        # A bot that is known to be last is infinitely far below one that is not.
        by_rule = self._is_last[b].astype(int) - self._is_last[a]
        return np.where(by_rule, np.copysign(np.inf, by_rule), leads)


def assess(
    outcomes: Outcomes, among: Sequence[int] | None = None, last: Collection[int] = ()
) -> Assessment:
    """Fit all matches, and rank the bots in `among` (by default, all).

    The bots in `last` are known to be below the others, however few matches show it. Raises
    ValueError if `among` holds a number that is no bot's.
    """
    ranked = list(range(outcomes.bots)) if among is None else sorted(set(among))
    if ranked and not 0 <= ranked[0] <= ranked[-1] < outcomes.bots:
        raise ValueError(f"among must hold bot numbers from 0 to {outcomes.bots - 1}")
    parts = list(outcomes.independent_parts())
    fits = [(bots, fit(part)) for bots, part in parts]
    deal_size = outcomes.matches / max(1, len(np.unique(outcomes.deals)))
    # Nothing is known of how groups that never met compare: let each move past the whole field.
    drift = PRIOR_DEVIATION + 2 * max(np.abs(f.strengths).max(initial=0.0) for _, f in fits)
    strengths = np.zeros(outcomes.bots)
    own_variances = np.zeros(outcomes.bots)
    has_met = np.zeros(outcomes.bots, np.bool_)
    covariance = np.zeros((outcomes.bots, outcomes.bots))
    for (bots, part), (_, fitted) in zip(parts, fits, strict=True):
        strengths[bots] = fitted.strengths
        has_met[bots] = fitted.links.any(axis=1)
        within, own_variances[bots] = _bootstrap_covariance(part, fitted, deal_size)
        covariance[np.ix_(bots, bots)] = within + drift**2 * _connected(fitted.links)

    # Measure every strength from the mean of the ranked bots that have met another.
    center = np.zeros(outcomes.bots)
    if anchors := [bot for bot in ranked if has_met[bot]]:
        center[anchors] = 1 / len(anchors)
    covariance -= center @ covariance
    covariance -= (covariance @ center)[:, None]
    correction = _VarianceCorrection(
        fits, strengths, np.clip(covariance.diagonal(), 0.0, own_variances)
    )
    # A bot with no match is taken for average, whatever the retired bots have done.
    strengths = (strengths - center @ strengths) * has_met
    return Assessment(strengths, covariance, correction, ranked, last)


def _chances(strengths: Floats, rivals: Floats) -> Floats:
    """Return [strengths, rivals]: the chance of finishing ahead."""
    chances: Floats = 1 / (1 + np.exp(rivals - strengths[:, None]))
    return chances


def _interval(center: float, variance: float) -> tuple[float, float]:
    half_width = _Z_95 * sqrt(max(variance, 0.0))
    return center - half_width, center + half_width


def _make_consistent(best: Ints, worst: Ints, order: Ints) -> None:
    """Narrow the ranges of ranks in place, so that they agree. `order` has the strongest first.

    If the first few bots are sure of the top places, no other bot can have one of those places. If
    no other bot can have one, the first few are sure of them.
    """
    for count in range(1, len(order)):
        above, below = order[:count], order[count:]
        if worst[above].max() <= count or best[below].min() > count:
            worst[above] = np.minimum(worst[above], count)
            best[below] = np.maximum(best[below], count + 1)


def _bootstrap_covariance(
    outcomes: Outcomes, fitted: Fit, deal_size: float
) -> tuple[Floats, Floats]:
    """Return the strengths' covariance, and each one's variance if the others were known."""
    information, axes = np.linalg.eigh(laplacian(fitted.links))
    information = np.maximum(information, 0.0)
    # Resampling cannot produce an upset that never happened, so allow for one along each axis.
    scatter = (axes * (np.minimum(information, 1.0) + PRIOR_PRECISION)) @ axes.T
    if outcomes.matches:
        unseen = _scatter_unseen(outcomes, fitted, deal_size)
        scatter += _scatter_of_deals(outcomes, fitted) + unseen
    response = (axes / (information + PRIOR_PRECISION)) @ axes.T
    own_variances = scatter.diagonal() / (fitted.links.sum(axis=1) + PRIOR_PRECISION) ** 2
    return response @ scatter @ response, own_variances


def _scatter_of_deals(outcomes: Outcomes, fitted: Fit) -> Floats:
    """Return the sum, over deals, of the outer product of each deal's score with itself."""
    bots = outcomes.bots
    order = np.argsort(outcomes.deals, kind="stable")
    _, deal = np.unique(outcomes.deals[order], return_inverse=True)
    chunk = max(1, _CHUNK_CELLS // bots)
    scatter = np.zeros((bots, bots))
    for first in range(0, int(deal[-1]) + 1, chunk):
        start, stop = np.searchsorted(deal, [first, first + chunk])
        matches = order[start:stop]
        rows = deal[start:stop] - first
        cells = rows[:, None] * bots + outcomes.seats[matches].astype(np.intp)
        surprises = fitted.surprises[matches].ravel()
        scores = np.bincount(cells.ravel(), surprises, (rows[-1] + 1) * bots).reshape(-1, bots)
        scatter += scores.T @ scores
    return scatter


def _scatter_unseen(outcomes: Outcomes, fitted: Fit, deal_size: float) -> Floats:
    """Return extra scatter for each bot: that of one more deal, whose matches all end alike.

    A few deals understate the scatter, because the fit bends to them. One deal shows none at all.
    """
    weights = deal_size / np.maximum(outcomes.deals_played(), 1)
    return laplacian(fitted.links * np.maximum.outer(weights, weights))


def _connected(links: Floats) -> Flags:
    """Return [bots, bots]: whether a chain of matches joins the two bots."""
    met = links > 0
    group = np.full(len(links), -1)
    for bot in np.flatnonzero(met.any(axis=1)):
        if group[bot] >= 0:
            continue
        reached = np.array([bot])
        while len(reached):
            group[reached] = bot
            reached = np.flatnonzero(met[reached].any(axis=0) & (group < 0))
    group = np.where(group < 0, np.arange(len(links)), group)
    connected: Flags = np.equal.outer(group, group)
    return connected
